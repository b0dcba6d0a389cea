"""What a result says of itself: how sure it is, through which field, and when there is none."""

import pytest

from gateway.text.listings import found_text
from tests.search.specs import FORGE, body, spec

TEXT, FLAG = {"type": "string"}, {"type": "boolean"}
RESULT = {"schema": {"properties": {"name": TEXT, "storage_quota": TEXT, "created_at": TEXT}}}
PLANNER = spec(
    """
    GET /projects listProjects List projects
    POST /projects createProject Create a project
    PATCH /projects/{id} updateProject Update a project
    DELETE /projects/{id} deleteProject Delete a project
    GET /tasks listTasks List tasks
    GET /account getAccount Get the account
    """,
    createProject=body(name=TEXT, created_by=TEXT),
    updateProject=body(name=TEXT, archive_reason_text=TEXT, archived=FLAG),
    listTasks={
        "parameters": [{"name": "state", "in": "query", "schema": {"enum": ["due", "overdue"]}}]
    },
    getAccount={"responses": {"200": {"description": "", "content": {"application/json": RESULT}}}},
)


@pytest.mark.parametrize(
    ("query", "name", "field"),
    [
        ("archive a project", "update_project", "archived"),
        ("list overdue tasks", "list_tasks", "state"),
        ("get storage quota of the account", "get_account", "storage_quota"),
        ("create a project", "create_project", ""),
        ("update a project", "update_project", ""),
    ],
)
def test_a_hit_names_the_field_that_it_was_found_through(load, either_way, query, name, field):
    hits = either_way(load(PLANNER)).found(query).hits
    assert {hit.name: hit.field for hit in hits[:2]}[name] == field


def test_the_field_is_shown_after_the_summary(load, either_way):
    text = found_text(either_way(load(PLANNER)).found("archive a project"), {})
    assert "update_project PATCH /projects/{id} — Update a project (field: archived)" in text


@pytest.mark.parametrize("query", ["list milestones", "listOrgLabels", "POST /checkout"])
def test_a_plain_match_is_sure(load, either_way, query):
    assert either_way(load(FORGE)).found(query).is_sure


@pytest.mark.parametrize(
    "query", ["issue", "bake a loaf", "list the milestones, then archive a team", ""]
)
def test_a_toss_up_or_a_miss_is_not_sure(load, either_way, query):
    assert not either_way(load(FORGE)).found(query).is_sure


@pytest.mark.parametrize("query", ["send an invoice", "restart the database", "book a flight"])
def test_a_request_that_the_api_cannot_serve_says_so(load, either_way, query):
    found = either_way(load(FORGE)).found(query)
    assert found.weak and len(found.hits) <= 5
    assert found_text(found, {}).startswith("Nothing matches well, so the API may not offer it.")


FINDER = """
    GET /repos/search searchRepos Search for repositories
    GET /users/search searchUsers Search for users
    GET /topics/search searchTopics Search topics
    GET /alerts listAlerts List billing alerts
    POST /git/tags createTag Create a git tag
    DELETE /admin/quarantine emptyQuarantine Empty the quarantine
"""


@pytest.mark.parametrize("query", ["search code", "search recordings", "create a snippet"])
def test_a_near_miss_is_never_shown_without_a_warning(load, either_way, query):
    first_line = found_text(either_way(load(spec(FINDER))).found(query), {}).partition("\n")[0]
    assert "the API may not offer it" in first_line


@pytest.fixture
def in_doubt(monkeypatch):
    """Every result is doubtful, and neither weak nor sure, whatever the weights make of it."""
    for name, chance in {"_DOUBTFUL": 0, "_WEAK": 2, "_WEAK_BY_NAME": 2, "_SURE": 2}.items():
        monkeypatch.setattr(f"gateway.search.ranking.{name}", chance)


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("list draft pull requests", "draft"),
        ("list 2fa labels", "2fa"),
        ("list dead-letter labels", "dead-letter"),
        ("list pkg labels", "pkg"),
        ("list alice's labels", "alice"),
    ],
)
def test_a_word_that_no_hit_has_is_named_as_it_was_typed(load, either_way, in_doubt, query, word):
    found = either_way(load(FORGE)).found(query)
    assert found.unmatched == [word]
    assert found_text(found, {}).startswith(f'No hit matches "{word}". Unless it is a value, ')


@pytest.mark.parametrize(
    "query",
    [
        "list tickets",
        "GET /repos/octo/cat/labels",
        "get issue 1042",
        "list labels for jo@example.com",
        "list labels again",
        "labels de issue",
        "list the labels that the night shift left behind yesterday",
    ],
)
def test_a_synonym_a_value_or_chatter_is_not_called_unmatched(load, either_way, in_doubt, query):
    found = either_way(load(FORGE)).found(query)
    assert found.hits and not found.unmatched


def test_a_sure_result_casts_no_doubt_on_itself(load, either_way, in_doubt, monkeypatch):
    monkeypatch.setattr("gateway.search.ranking._SURE", 0)
    found = either_way(load(FORGE)).found("list draft pull requests")
    assert found.is_sure and not found.unmatched


def test_one_step_that_can_be_served_is_enough(load, either_way):
    search = either_way(load(FORGE))
    unserved = "bake a sourdough loaf, then book a flight to the coast, then water the roses"
    assert search.found(unserved).weak
    assert not search.found(f"{unserved}, then list milestones").weak


def test_a_word_that_was_taken_for_a_typo_is_told_first(load, either_way):
    text = found_text(either_way(load(spec(FINDER))).found("create gist"), {})
    assert text.startswith('(read "gist" as "git")')


def test_a_tag_does_not_turn_the_apis_other_words_into_typos(load, either_way):
    search = either_way(load(spec(FINDER + "POST /gists createGist Create a gist")))
    found = search.found("create gist", tagged={"shop": [4]})
    assert not found.respelt and {hit.name for hit in found.hits} <= {"create_tag"}


def test_a_hidden_chinese_verb_is_not_dropped_as_noise(load, searcher):
    lines = """
        GET /orders listOrders 查询订单
        GET /users listUsers 查询用户
        DELETE /orders/{id} deleteOrder 删除订单
    """
    assert searcher(load(spec(lines))).found("删除订单", {"shop": [0, 1]}).weak


def test_a_typo_in_another_alphabet_is_told(load, searcher):
    lines = """
        POST /clients createClient Создать клиента
        GET /orders listOrders Список заказов
    """
    found = searcher(load(spec(lines))).found("Создать клиенка")
    assert found.respelt == {"клиенка": "клиента"} and not found.is_sure


def test_a_value_in_a_path_is_not_told_as_a_typo(load, either_way):
    found = either_way(load(FORGE)).found("GET /repos/octo/labl/labels")
    assert found.is_sure and not found.respelt


def test_only_a_read_is_sure_when_a_word_was_guessed(load, either_way, monkeypatch):
    monkeypatch.setattr("gateway.search.ranking._SURE", 0)
    search = either_way(load(spec(FINDER)))
    assert search.found("create a git tag").is_sure
    assert not search.found("create a gist tag").is_sure
    assert search.found("list biling alerts").is_sure


@pytest.mark.parametrize(
    "query",
    ["list quarantine alerts", "list quarantne alerts", "alerts quar", "alerts adminquarantine"],
)
def test_a_hidden_operations_words_count_as_unknown(load, either_way, query):
    others = FINDER.replace("admin/quarantine", "vault/payroll").replace("uarantine", "ueue")
    results = [
        either_way(load(spec(lines))).found(query, {"shop": [0, 1, 2, 3, 4]}, explain=True)
        for lines in (FINDER, others)
    ]
    assert results[0] == results[1]


def test_a_respelling_does_not_give_away_a_hidden_operation(load, either_way):
    search = either_way(load(spec(FINDER)))
    assert search.found("list quarantne alerts").respelt == {"quarantne": "quarantine"}
    found = search.found("list quarantne alerts", {"shop": [0, 1, 2, 3]})
    assert "quarantine" not in repr(found) + found_text(found, {})


@pytest.mark.usefixtures("model_folder")
def test_a_read_that_shares_a_commands_words_is_put_to_the_model(load, searcher):
    lines = """
        GET /repos/{repo}/archive getArchive Get an archive of a repo
        GET /teams listTeams List teams
        POST /teams/{team}/star starTeam Star a team
    """
    search = searcher(load(spec(lines)), semantic=True)
    search.finish()
    assert "meaning" in search.found("archive a repo", explain=True).hits[0].why
    assert "meaning" not in search.found("star a team", explain=True).hits[0].why
