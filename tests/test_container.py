"""The container files, checked statically: the tests need no Docker engine."""

import json
import re
import tomllib
from pathlib import Path

import yaml

from gateway.fronts.cli import opdex

ROOT = Path(__file__).parent.parent
DOCKERFILE = (ROOT / "Dockerfile").read_text(encoding="utf-8")
COMPOSE = (ROOT / "compose.yaml").read_text(encoding="utf-8")


def test_the_image_indexes_and_serves_as_a_user_who_is_not_root():
    steps = re.findall(r"^(USER \S+|RUN opdex index|CMD) ?(.*)", DOCKERFILE, re.M)
    assert [step for step, _ in steps] == ["USER 10001", "RUN opdex index", "CMD"]
    flags = opdex.make_context("opdex", json.loads(steps[-1][1])).params
    assert (flags["transport"], flags["host"]) == ("http", "0.0.0.0")


def test_the_files_name_only_variables_and_extras_that_exist():
    known = {f"OPDEX_{option.name}".upper() for option in opdex.params}
    assert set(re.findall(r"OPDEX_\w+", DOCKERFILE + COMPOSE)) <= known | {
        "OPDEX_CACHE_DIR",
        "OPDEX_DATA_DIR",
    }
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert (
        set(re.search(r"/source\[(.*)\]", DOCKERFILE)[1].split(","))
        <= project["optional-dependencies"].keys()
    )


def test_the_replicas_share_a_store_that_is_not_published():
    services = yaml.safe_load(COMPOSE)["services"]
    assert services["opdex"]["environment"]["OPDEX_STATE"] == "redis://redis:6379"
    assert "ports" not in services["redis"]
