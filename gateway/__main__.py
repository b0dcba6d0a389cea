from gateway.fronts.cli import main

main()
