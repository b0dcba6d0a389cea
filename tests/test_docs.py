"""The docs stay true. Run this file as a module to rewrite the command reference."""

import re
from pathlib import Path

import click

from gateway.fronts.cli import opdex

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "docs/commands.md"


def reference():
    root = click.Context(opdex, info_name="opdex", terminal_width=100, **opdex.context_settings)
    shared = {parameter.name for parameter in opdex.params}
    parts = ["# Commands\n", "A command also takes the flags of `opdex` itself.\n"]
    parts.append(f"```\n{opdex.get_help(root)}\n```\n")
    for name in opdex.list_commands(root):
        whole = opdex.get_command(root, name)
        own = [
            parameter
            for parameter in whole.params
            if parameter.name not in shared or name == "demo"
        ]
        command = click.Command(name, params=own, help=whole.help, add_help_option=False)
        parts.append(
            f"## {name}\n\n```\n{command.get_help(click.Context(command, root, name))}\n```\n"
        )
    return "\n".join(parts)


def test_the_command_reference_is_current():
    assert REFERENCE.read_text(encoding="utf-8") == reference(), "run python -m tests.test_docs"


def test_links_lead_somewhere():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else []
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            broken += [f"{page.name}: {file}#{anchor}"] * (
                not target.exists() or bool(anchor and anchor not in slugs)
            )
    assert broken == []


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8", newline="\n")
