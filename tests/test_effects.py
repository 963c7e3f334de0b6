"""A GET is a read only on evidence."""

import json

import pytest
from conftest import ROOT, results
from documents import document, listing, operation, parameter, record, ref
from person import Person

import kgflow

ORDER = record("id", "state", lines=listing(record("sku")))
EFFECTS = ROOT / "tests" / "hazards" / "effects.json"


@pytest.mark.parametrize("reply", [None, ORDER, record("ok", errors=listing(record("code")))])
def test_gets_that_change_something_need_consent(imported, reply):
    content = json.loads(EFFECTS.read_text("utf-8"))
    for item in content["paths"].values():
        item["get"]["responses"] = operation(None, reply)["responses"]
    actions = imported(content).actions.values()
    assert (len(actions), [each.label for each in actions if each.may_supply]) == (30, [])


@pytest.mark.parametrize(
    ("path", "summary", "reply", "reads"),
    [
        ("/orders", "List orders", None, True),
        ("/orders/{id}", "", None, True),
        ("/user", "", None, True),
        ("/search", "", None, True),
        ("/status", "Server status", None, True),
        ("/users/{id}/avatar", "Get a user's avatar", None, True),
        ("/bestellungen", "Alle Bestellungen", listing(ORDER), True),
        ("/bestellungen/{id}", "Details einer Bestellung", ORDER, True),
        ("/bestellung/{id}", "Bestellung abrufen", None, True),
        ("/dingdan", "订单", record(data=listing(ORDER)), True),
        ("/orders/{id}/refund", "Refund details", ref("Refund"), True),
        ("/orders/{id}/refund", "Refund an order", ref("Refund"), False),
        ("/orders/{id}/refund", "Refund order", ref("Refund"), False),
        ("/orders/{id}/refund", "Returns the result of refunding it", None, False),
        ("/orders/{id}/stornieren", "Bestellung stornieren", listing(ORDER), False),
        ("/stornieren/{id}", "Bestellung stornieren", ORDER, False),
        ("/orders/{id}", "Bestellung stornieren", None, False),
        ("/orders/{id}/anuluj", "", ORDER, False),
        ("/notifications", "Marks all as read", listing(ORDER), False),
        ("/flush-caches", "", None, False),
        ("/books/{id}/return", "Return a book", ORDER, False),
        ("/books/{id}/checkout", "Check out a book", ORDER, False),
        ("/keys/{id}/rotate", "Get a new key", None, False),
        ("/carts/{id}", "Get or create a cart", ORDER, False),
        ("/vms/{id}/reboot", "", ref("RebootResponse"), False),
        ("/vms/{id}/suspend", "", ref("SuspendResponse"), False),
    ],
)
def test_the_evidence(imported, path, summary, reply, reads):
    schemas = dict.fromkeys(["Refund", "RebootResponse", "SuspendResponse"], record("id"))
    catalog = imported(document({path: {"get": operation("a", reply, summary=summary)}}, schemas))
    assert catalog.action("a").read_only == reads


def test_an_id_that_was_made_from_the_path_is_no_evidence(imported):
    command = parameter("action", schema={"enum": ["show", "delete"]})
    paths = {
        "/orders/{id}/refund": {"get": operation("get_orders_id_refund")},
        "/orders.php": {"get": operation("orders", listing(ORDER), command)},
    }
    assert not any(each.read_only for each in imported(document(paths)).actions.values())


def test_a_get_that_is_no_read_gives_its_reply_after_consent(imported, api, tmp_path):
    catalog = imported(document({"/draw": {"get": operation("draw", record("card"))}}))
    assert "nothing shows that it only reads" in (tmp_path / "api.ttl").read_text("utf-8")
    api.on("GET /draw", {"card": "ace"})
    accounts = kgflow.Accounts([kgflow.Account("shop", api.url)])
    plan = kgflow.flows(catalog, goal="draw")
    kgflow.Runner(catalog, Person(), accounts=accounts).run(plan, dry_run=True)
    kgflow.Runner(catalog, accounts=accounts).run(plan)
    assert api.calls == []
    assert results(kgflow.Runner(catalog, Person(), accounts=accounts).run(plan)) == [
        {"card": "ace"}
    ]
