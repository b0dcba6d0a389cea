"""A floor under search quality, on the sample API. The weights were not fitted on it."""

import random
from statistics import fmean

import pytest

from gateway.demo.spec import document

# Model-labelled.
QUERIES = {
    "add a new customer": "create_customer",
    "show all orders": "list_orders",
    "cancel order 1042": "cancel_order",
    "mark an order as fulfilled": "fulfil_order",
    "get rid of the coupon SAVE10": "delete_coupon",
    "make a 20% discount code": "create_coupon",
    "change the price of a product": "update_product",
    "what do we sell?": "list_products",
    "what are buyers saying about our products?": "list_reviews",
    "email the bill to the client": "send_invoice",
    "settle invoice 77": "pay_invoice",
    "give the customer their money back": "create_refund",
    "put a subscription on hold": "pause_subscription",
    "unpause sub": "resume_subscription",
    "where is parcel 88?": "get_shipment",
    "send a packed parcel on its way": "dispatch_shipment",
    "which vendors do we buy from?": "list_suppliers",
    "remove a storage building": "delete_warehouse",
    "file a complaint": "create_ticket",
    "raise the priority of a ticket": "update_ticket",
    "the problem is solved, close the case": "close_ticket",
    "reply to a support ticket": "create_comment",
    "write a help page": "create_article",
    "who works here?": "list_employees",
    "hire someone": "create_employee",
    "rename a team": "update_team",
    "notify my server when events happen": "create_webhook",
    "VAT percentages by region": "list_tax_rates",
    "abandoned shopping baskets": "list_carts",
    "move jo@example.com to another city": "update_customer",
}


def rates(search, queries):
    found = [(name, search.names(query)) for query, name in queries.items()]
    return [fmean(name in names[:depth] for name, names in found) for depth in (1, 5)]


@pytest.mark.usefixtures("model_folder")
def test_everyday_wording_finds_its_operation(load, searcher):
    api = load(document())
    assert all(map(api.named, QUERIES.values()))
    hybrid = searcher(api, semantic=True)
    hybrid.finish()
    first, in_five = rates(hybrid, QUERIES)
    text_first, text_in_five = rates(searcher(api), QUERIES)
    assert first >= 0.7 and in_five >= 0.9
    assert text_first >= 0.55 and text_in_five >= 0.85


def test_summaries_find_their_operations_despite_a_typo(load, either_way):
    api, chance = load(document()), random.Random(1)

    def with_typo(text):
        word = max(text.split(), key=len)
        at = chance.randrange(1, len(word) - 1)
        slips = (word[at + 1] + word[at], word[at + 1], word[at] * 2 + word[at + 1])
        return text.replace(word, word[:at] + chance.choice(slips) + word[at + 2 :])

    search = either_way(api)
    assert rates(search, {entry.summary: entry.name for entry in api.entries})[0] >= 0.98
    first, in_five = rates(search, {with_typo(entry.summary): entry.name for entry in api.entries})
    assert first >= 0.95 and in_five >= 0.97
