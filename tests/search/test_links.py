import pytest

from gateway.catalog.links import suppliers
from gateway.demo.spec import document
from tests.search.specs import FORGE, INTEGER, body, spec


def links(api, name):
    found = suppliers(api, api.named(name)[0])
    return {argument: api.entries[position].name for argument, position in found.items()}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("get_issue", {"index": "list_issues"}),
        ("archive_team", {"team_id": "list_teams"}),
        # `template` is text and nothing lists clients, though both look like ids.
        ("create_issue", {"labels": "list_labels", "milestone": "list_milestones"}),
        # The labels to choose from are the repository's, not those that the issue has.
        ("add_issue_labels", {"index": "list_issues", "labels": "list_labels"}),
        ("list_issues", {}),  # its `page` is not one of the wiki's pages
        ("get_repo", {}),
    ],
)
def test_an_id_is_linked_to_the_read_that_lists_it(load, name, expected):
    assert links(load(FORGE), name) == expected


def test_a_required_body_id_is_linked(load):
    assert links(load(document()), "create_order") == {"customer_id": "list_customers"}


def test_no_link_is_given_between_equally_unlikely_lists(load):
    lines = """
        GET /gift/cards listGiftCards List gift cards
        GET /bank/cards listBankCards List bank cards
        POST /payments pay Pay
        POST /bank/freezes freeze Freeze a card
    """
    api = load(spec(lines, pay=body(card_id=INTEGER), freeze=body(card_id=INTEGER)))
    assert links(api, "pay") == {}
    assert links(api, "freeze") == {"card_id": "list_bank_cards"}


def test_no_link_is_given_to_namesakes_or_to_what_is_added_already(load):
    lines = """
        GET /balancers/{balancer_id}/nodes listNodes List nodes
        DELETE /clusters/{cluster_id}/nodes/{node_id} dropNode Delete a node
        GET /groups listGroups List groups
        GET /users/{name}/groups listJoined List a user's groups
        PUT /users/{name}/groups/{group_id} join Add to a group
        DELETE /users/{name}/groups/{group_id} leave Remove from a group
    """
    api = load(spec(lines))
    assert links(api, "drop_node") == {}
    assert links(api, "join") == {"group_id": "list_groups"}
    assert links(api, "leave") == {"group_id": "list_joined"}


def test_without_a_list_of_users_the_callers_own_id_is_offered(load):
    api = load(spec("GET /me whoami Get my profile\nPOST /users/{user_id}/notes note Add a note"))
    assert links(api, "note") == {"user_id": "whoami"}


def test_search_brings_up_the_lookup_that_a_hit_needs(load, either_way):
    search = either_way(load(FORGE))
    first, second, *_ = search.found("archive the team called Night Owls", explain=True).hits
    assert (first.name, second.name) == ("archive_team", "search_teams")
    assert "supplies team_id for archive_team" in second.why
    assert "list_labels" in search.names("add labels to an issue")


LIBRARY = """
    GET /v1/authors/search searchAuthors Search authors
    GET /v1/authors/{author_id} getAuthor Get an author
    GET /v1/authors/{author_id}/books listAuthorBooks List an author's books
    GET /v1/search/books?q={q} searchBooks Search books
    GET /v1/books/{book_id} getBook Get a book
    GET /v1/books/{book_id}/reviews listReviews List a book's reviews
    GET /v1/search/shelves findShelves Allows a reader to search for shelves
    DELETE /v1/shelves/{shelf_id} deleteShelf Delete a shelf
    GET /v1/users listUsers List users
    GET /v1/users/me whoami Get the signed-in account
    GET /v1/users/by/{username} userByName Look up by handle
    POST /v1/users/{user_id}/following follow Follow a user
    GET /v1/users/{user_id}/loans listLoans List loans
"""


@pytest.mark.parametrize(
    ("query", "lookup", "reason"),
    [
        ("list the reviews of the book Dune", "search_books", "supplies book_id"),
        ("list my loans", "whoami", "says who the caller is"),
        ("follow Ursula Vance", "user_by_name", "supplies user_id"),
        ("follow @ursula", "user_by_name", "supplies user_id"),
        ("Follow UNESCO", "user_by_name", "supplies user_id"),
        ("follow Ursula Vance", "whoami", "supplies user_id"),
        ("search authors for Ursula Vance", "get_author", "details what search_authors finds"),
    ],
)
def test_a_request_by_name_brings_up_its_other_steps(load, either_way, query, lookup, reason):
    hits = either_way(load(spec(LIBRARY))).found(query, explain=True).hits
    assert reason in {hit.name: hit.why for hit in hits}[lookup]


def test_a_search_is_one_whatever_its_summary_starts_with(load):
    lines = """
        GET /search/books?q={q} findBooks Allows a reader to search for books
        POST /authors/search SearchAuthors SearchAuthors
        DELETE /authors/{author_id}/books/{book_id} disown Remove a book from an author
        POST /loans lend Lend a book
    """
    api = load(spec(lines, lend=body(book_id=INTEGER, author_id=INTEGER)))
    assert links(api, "lend") == {"book_id": "find_books", "author_id": "search_authors"}


@pytest.mark.parametrize("method", ["PATCH", "PUT"])
def test_an_update_of_search_settings_is_no_lookup(load, searcher, method):
    lines = f"""
        {method} /search updateSearch Update search
        GET /teams listTeams List teams
        POST /teams/{{team_id}}/archive archiveTeam Archive a team
    """
    search = searcher(load(spec(lines, updateSearch=body(name={"type": "string"}))))
    assert search.names("archive the team called Night Owls") == ["archive_team", "list_teams"]


@pytest.mark.parametrize(("kind", "is_lookup"), [("string", True), ("array", False)])
def test_a_search_that_takes_no_text_supplies_no_id(load, kind, is_lookup):
    lines = """
        GET /books/search findBooks Search books
        POST /loans lend Lend a book
    """
    takes = {"parameters": [{"name": "with", "in": "query", "schema": {"type": kind}}]}
    api = load(spec(lines, findBooks=takes, lend=body(book_id=INTEGER)))
    assert ("book_id" in links(api, "lend")) is is_lookup


def test_a_weak_question_about_a_named_thing_still_offers_a_search(load, searcher):
    found = searcher(load(spec(LIBRARY))).found(
        "send murky obscure riddles about Middlemarch to gossipy pompous reviews"
    )
    assert found.weak
    assert "search_books" in [hit.name for hit in found.hits]


def test_a_long_request_that_fits_no_one_operation_still_gets_its_lookup(
    load, searcher, monkeypatch
):
    monkeypatch.setattr("gateway.search.ranking.UNSERVED_SCORE", 50.0)  # every match is then weak
    monkeypatch.setattr("gateway.search.ranking._HOPELESS", 2)
    lines = """
        GET /squads listSquads Show the roster
        POST /squads/{squad_id}/archive retire Archive it
    """
    found = searcher(load(spec(lines))).found("archive whichever one went quiet during last winter")
    assert found.weak
    assert [hit.name for hit in found.hits] == ["retire", "list_squads"]
