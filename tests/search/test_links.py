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


def test_without_a_list_of_users_the_callers_own_id_is_offered(load):
    api = load(spec("GET /me whoami Get my profile\nPOST /users/{user_id}/notes note Add a note"))
    assert links(api, "note") == {"user_id": "whoami"}


def test_search_brings_up_the_lookup_that_a_hit_needs(load, either_way):
    search = either_way(load(FORGE))
    first, second, *_ = search.found("archive the team called Night Owls", explain=True).hits
    assert (first.name, second.name) == ("archive_team", "search_teams")
    assert "supplies team_id for archive_team" in second.why
    assert "list_labels" in search.names("add labels to an issue")
