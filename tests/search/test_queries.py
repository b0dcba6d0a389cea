import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gateway.demo.spec import document
from gateway.errors import ConfigError, SourceError
from indexes.words import words
from tests.search.specs import FORGE, spec


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("listHTTPServers_v2", ["list", "http", "servers", "v2"]),
        ("open PRs", ["open", "prs"]),
        ("Créer ＡＰＩ", ["creer", "api"]),
        ("注文を削除", ["注文", "文を", "を削", "削除"]),
    ],
)
def test_text_is_split_into_words(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize("engine", ["tantivy", "whoosh"])
@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("creating issues", "create_issue"),
        ("lsit milstones", "list_milestones"),
        ("list PRs", "list_pulls"),
        ("list tmpls", "list_templates"),
        ("list dak", "list_keys"),
        ("cron job", "list_cron_jobs"),
        ("list pullrequests", "list_pulls"),
        ("check out", "start_purchase"),
        ("change the repo to private", "edit_repo"),
        ("my issues", "list_my_issues"),
        ("get issue 4812 in acme/milestones", "get_issue"),
        ('create an issue called "list milestones"', "create_issue"),
    ],
)
def test_loose_wording_finds_the_operation(load, searcher, engine, query, first):
    assert searcher(load(FORGE, engine=engine), engine=engine).names(query)[0] == first


def test_ids_paths_and_urls_come_first(load, either_way):
    search = either_way(load(FORGE, prefix="hub"))
    expected = {
        "listOrgLabels": "list_org_labels",
        "shop__hub_list_issue_labels": "list_issue_labels",
        "list-issue-lables": "list_issue_labels",
        "GET https://host.example/forge/v1/repos/a/b/issues?state=open": "list_issues",
        "post /repos/a/b/issues": "create_issue",
        "/repos/labels/issues/issues/7": "get_issue",
        "/repos/a/b/issues/comments": "list_comments",
        "PATCH /repos/:owner/:repo": "edit_repo",
        "/repo/{owner}/{repo}/milestone": "list_milestones",
        "https://host.example/repos/a/b/contents/docs/issues/a.md": "get_contents",
        "POST /teams/archive": "archive_team",
        "/issues": "list_my_issues",
        "curl -sX PATCH -H 'A: b' 'https://host.example/repos/a/b'": "edit_repo",
        "curl https://host.example/repos/a/b/issues -d '{}'": "create_issue",
        "what does GET /repos/a/b/issues/7 return?": "get_issue",
    }
    assert {query: search.names(query)[0].removeprefix("hub_") for query in expected} == expected


def test_operations_that_differ_only_after_the_path_are_told_apart(load, searcher):
    lines = "POST /#Action=Stop halt Stop it\nPOST /#Action=StopAll halt2 Stop it all"
    search = searcher(load(spec(lines)))
    for key in ("POST /#Action=Stop", "POST /#Action=StopAll"):
        assert search.keys(key)[0] == key
    assert search.names("halt2")[0] == "halt2"


def test_any_text_is_a_query(load, either_way):
    search = either_way(load(FORGE))

    @given(
        st.text()
        | st.text("/{}:.-_ ?\"'#@aB1s")
        | st.lists(st.sampled_from(["and", "then", ",", "list", "prs", "my", "a"])).map(" ".join)
    )
    @example("")
    @example("\ud800 issue")
    @example('title:(a OR "b* ^')
    @example("issue " * 5000)
    @example("/" * 3000)
    @example("/{" + "a/" * 400)
    def check(query):
        found = search.found(query, limit=3, explain=True)
        assert len({hit.name for hit in found.hits}) == len(found.hits) <= 3
        assert found.hits or found.weak

    check()


@pytest.mark.parametrize("engine", ["tantivy", "whoosh"])
def test_an_api_with_hardly_any_words_can_be_searched(load, searcher, engine):
    bare = {"openapi": "3.0.3", "paths": {"/": {"get": {}}}}
    assert searcher(load(bare, engine=engine), engine=engine).keys("GET /") == ["GET /"]


def test_chinese_and_japanese_specs_are_searched_in_their_own_language(load, either_way):
    lines = """
        GET /a a 获取用户列表
        POST /b b 创建新的订单
        DELETE /c c 删除用户
        DELETE /d d 注文を削除する
        GET /e e 請求書の一覧を取得する
    """
    search = either_way(load(spec(lines)))
    expected = {
        "我想创建一个订单": "b",
        "删除某个用户": "c",
        "注文の削除": "d",
        "請求書一覧": "e",
        "删": "c",
    }
    assert {query: search.names(query)[0] for query in expected} == expected
    assert search.found("天气预报").weak


def test_a_query_that_matches_nothing_says_so(load, either_way):
    search = either_way(load(document()))
    found = search.found("why do penguins waddle")
    assert (found.weak, found.hits) == (True, [])
    assert not search.found("list invoices").weak


@pytest.mark.parametrize("query", ["delete pizza", "list giraffes", "create a horoscope"])
def test_a_known_verb_alone_is_no_match(load, either_way, query):
    assert either_way(load(document())).found(query).weak


@pytest.mark.parametrize(("query", "first"), [("get invocie", "a"), ("get recoding", "b")])
def test_a_typo_is_mended_whichever_form_of_the_word_is_kept(load, searcher, query, first):
    lines = "GET /a a Get an invoice\nGET /b b Get a record or recording\nGET /c c Get others"
    found = searcher(load(spec(lines, c={"description": "Cut short: invoic"}))).found(query)
    assert (found.hits[0].name, found.weak) == (first, False)


def test_a_request_to_list_prefers_a_read(load, either_way):
    lines = """
        GET /videos/{id}/tags a Get all the keywords of a video
        PUT /tags b Add a list of tags
    """
    assert either_way(load(spec(lines))).names("list tags")[0] == "a"


def test_a_servers_own_path_fills_no_placeholder(load, searcher):
    lines = "GET /{account}/sites theirs List an account's\nGET /sites all List sites"
    search = searcher(load(spec(lines) | {"servers": [{"url": "https://host.example/api/v1"}]}))
    assert search.names("https://host.example/api/v1/sites")[0] == "all"
    assert search.names("https://host.example/api/v1/acme/sites")[0] == "theirs"


def test_a_weak_match_offers_the_nearest_tags(load, either_way):
    found = either_way(load(document())).found(
        "penguin glacier volcano saxophone giraffe tulip carrier comet walrus"
    )
    assert found.weak
    assert found.nearest_tags[0] == "logistics"


def test_an_operators_phrase_finds_its_operation(load, either_way):
    api = load(FORGE, aliases={"archiveTeam": ["mothball a squad"], "listKeys": "list issues"})
    search = either_way(api)
    for query in ("mothball a squad", "please mothball the blue squad", "mothbal squads"):
        found = search.found(query, explain=True)
        assert (found.hits[0].name, found.weak) == ("archive_team", False)
        assert 'the alias "mothball a squad"' in found.hits[0].why
    assert search.names("list issues")[0] == "list_keys"
    assert search.names("list teams")[0] == "list_teams"


def test_each_step_of_a_request_is_answered(load, either_way):
    found = either_way(load(FORGE)).names("list the milestones, then archive a team and get a file")
    assert {"list_milestones", "archive_team", "get_contents"} <= set(found[:5])


def test_one_action_under_many_paths_does_not_fill_the_list(load, either_way):
    owners = ["rooms", "sites", "desks", "floors", "cities", "halls", "wings", "parks", "labs"]
    lines = [f"GET /{o}/{{id}}/notes/{{note}} get{o.title()}Note Get a note" for o in owners]
    lines += ["GET /notes/{note} getNote Get a note", "GET /notebooks listBooks List note books"]
    api = load(spec("\n".join(lines)))
    search = either_way(api)
    hits = search.found("get a note").hits
    notes = [hit for hit in hits if "/notes/" in hit.path]
    assert [hit.similar for hit in notes] == [8, 0]
    assert "get_note" in [hit.name for hit in notes]
    assert "list_books" in [hit.name for hit in hits]
    assert search.names("get a note of a park")[0] == "get_parks_note"
    # Operations that the caller may not see are not even counted.
    assert search.found("get a note", scope={"shop": list(range(7))}).hits[0].similar == 5


def test_nothing_outside_the_scope_is_shown(load, either_way):
    api = load(FORGE, aliases={"createIssue": ["complain"]})
    search = either_way(api)
    allowed = [api.named(name)[0] for name in ("get_issue", "list_labels")]
    for query in ("create issue", "createIssue", "POST /repos/a/b/issues", "complain", "get issue"):
        assert set(search.names(query, scope={"shop": allowed})) <= {"get_issue", "list_labels"}
    assert search.names("list everything", scope={"shop": allowed})[0] == "list_labels"
    assert search.names("issue", scope={"shop": []}) == search.names("issue", scope={}) == []


def test_several_apis_give_one_list(load, either_way):
    fillers = [load(spec(f"GET /things{n} list List gadgets"), f"other{n}") for n in range(11)]
    shop, forge = load(document()), load(FORGE, "forge")
    search = either_way(*fillers, shop, forge)

    def first(query):
        hit = search.found(query).hits[0]
        return hit.api, hit.name

    assert first("list milestones") == ("forge", "list_milestones")
    assert first("pay an invoice") == ("shop", "pay_invoice")
    assert first("list teams in shop") == ("shop", "list_teams")
    assert first("Anvil Forge: list teams") == ("forge", "list_teams")
    for query in ("forge list milestones", "list teams"):
        assert search.found(query, {"shop": None}) == either_way(shop).found(query)


def test_an_explanation_names_what_counted(load, searcher):
    search = searcher(load(FORGE))
    why = search.found("create an issue", explain=True).hits[0].why
    assert "words +" in why
    assert "intent +" in why
    assert search.found("create an issue").hits[0].why == ""


def test_searches_at_once_agree_with_searches_in_turn(load, either_way):
    api = load(document())
    queries = ["refund an order", "who works here?", "lsit tikets", "GET /orders/7"] * 10
    with ThreadPoolExecutor(8) as pool:
        at_once = list(pool.map(either_way(api).found, queries))
    assert at_once == list(map(either_way(api).found, queries))


def test_a_missing_engine_says_how_to_install_it(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "indexes.engines.whoosh", None)
    with pytest.raises(ConfigError, match=r"pip install 'opdex\[whoosh\]'"):
        load(FORGE, engine="whoosh")


def test_a_lost_index_is_reported_and_an_open_one_goes_on(load, searcher):
    opened, unopened = searcher(load(FORGE)), searcher(load(FORGE, "other"))
    before = opened.names("list teams")
    (opened.apis[0].compiled.folder / "arrays.msgpack").unlink()  # both have this folder
    assert opened.names("list teams") == before
    with pytest.raises(SourceError, match="Restart opdex"):
        unopened.names("list teams")


def test_links_load_without_the_search_libraries():
    code = "import sys, gateway.catalog.links; print({'numpy', 'tantivy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_folder_that_takes_no_lock_file_can_be_searched(load, searcher):
    api = load(FORGE)
    # As in a read-only folder; permissions would not stop an administrator, but this does.
    lock = api.compiled.folder / "terms" / ".tantivy-meta.lock"
    lock.unlink(missing_ok=True)
    lock.mkdir()
    assert searcher(api).names("list teams")[0] == "list_teams"


FILES = """
    GET /repos/{repo}/contents/{path} getContents Gets the metadata and contents of an entry
    GET /repos/{repo}/pulls/{index} getPull Get a pull request
    GET /repos/{repo}/pulls/{index}.{format} getPullDiff Get a pull request's diff
    GET /repos/{repo}/issues listIssues List issues
    POST /repos/{repo}/issues createIssue Create an issue
    PATCH /repos/{repo}/issues/{index} editIssue Edit an issue
    PATCH /teams/{team}/members updateMembers Update members of a team
    GET /teams/{team}/members listMembers List members
"""


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("read a file", "get_contents"),
        ("close issue 12", "edit_issue"),
        ("https://host/repos/a/pulls/3", "get_pull"),
        ("https://host/repos/a/pulls/3.diff", "get_pull_diff"),
    ],
)
def test_everyday_wording_and_urls_find_the_plain_operation(load, either_way, query, expected):
    assert either_way(load(spec(FILES))).names(query)[0] == expected


def test_a_noun_phrase_asks_to_read(load, searcher):
    gatherer, _ = searcher(load(spec(FILES))).finder.gatherer("members of a team", {"shop": None})
    assert gatherer.query.intents == ["list"]


def test_a_foreign_query_is_not_told_to_build_vectors(load, searcher):
    found = searcher(load(spec(FILES)), semantic=True).found("注文の削除")
    assert found.text_only == "the search model reads only English"


@pytest.mark.parametrize("query", ["add a label to issue 7", "remove the label from a post"])
def test_a_verb_in_a_nouns_place_is_a_noun(load, searcher, query):
    gatherer, _ = searcher(load(spec(FILES))).finder.gatherer(query, {"shop": None})
    assert [term.word for term in gatherer.query.terms if term.is_verb] == query.split()[:1]
