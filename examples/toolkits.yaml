# A folder with one JSON file for each API that has no spec.
toolkits: toolkits
