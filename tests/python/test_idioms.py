"""What a user of google.protobuf would write, against that library."""

import json
import pickle
import re
import rlcompleter
from datetime import UTC, datetime, timedelta, timezone

import numpy
import pbwalk
import pytest
from google.protobuf import descriptor_pb2, json_format, message_factory
from pbwalk._foreign import EQUIVALENTS

from tests.support.cli import ROOT

SOURCE = """
syntax = "proto3";
package shop;
import "google/protobuf/any.proto";
import "google/protobuf/duration.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
enum Status { NEW = 0; PAID = 1; name = 2; values = 3; }
message Order {
  enum Size { SMALL = 0; LARGE = 1; }
  message Item { string sku = 1; float weight = 2; repeated Item parts = 3; }
  int64 id = 1; Status status = 2; repeated Item items = 3; Item main_item = 4;
  google.protobuf.Timestamp at = 5; google.protobuf.Duration ttl = 6;
  google.protobuf.Struct meta = 7; google.protobuf.Value note = 8;
  google.protobuf.ListValue row = 9; google.protobuf.Int32Value qty = 10;
  google.protobuf.DoubleValue price = 11; google.protobuf.BytesValue blob = 12;
  repeated google.protobuf.Timestamp history = 13; map<string, google.protobuf.Value> extras = 14;
  google.protobuf.Any any = 15; map<int32, double> rates = 16; repeated double reals = 17;
  bytes data = 18; map<string, Item> by_sku = 19; oneof pay { string card = 20; int32 cash = 21; }
}
message Search { string query = 1; string descriptor = 2; string unwrap = 3; }
"""
SCHEMA = pbwalk.Schema.from_source({"shop.proto": SOURCE})
Order, Search, Status = SCHEMA.message("Order"), SCHEMA.message("Search"), SCHEMA.enum("Status")
FILES = descriptor_pb2.FileDescriptorSet.FromString(SCHEMA.descriptor_set).file
GoogleOrder = message_factory.GetMessages(FILES)["shop.Order"]


def google(message):
    return GoogleOrder.FromString(message.serialize())


def test_types_form_unions():
    def find(order: Order | None) -> None | Search | Order.Item: ...

    result = find.__annotations__["return"]
    assert isinstance(Search(), result) and isinstance(None, result)
    assert not isinstance(Order(), result) and isinstance(1, int | Order)


@pytest.mark.parametrize(
    "field, value",
    [
        ("id", datetime(2024, 1, 1)),
        ("at", timedelta(1)),
        ("at", numpy.datetime64(1, "s")),
        ("note", numpy.datetime64(1, "ns")),
        ("qty", numpy.timedelta64(1, "ns")),
    ],
)
def test_a_time_is_refused_by_name_where_it_does_not_suit(field, value):
    with pytest.raises(pbwalk.WrongTypeError, match=f"Order.{field}.*not {type(value).__name__};"):
        Order(**{field: value})


def test_a_json_dict_has_the_digits_of_googles_floats():
    bits = numpy.random.default_rng(1).integers(0, 2**32, 3000, dtype="uint32")
    weights = [123456789.0, 1e-45, 3.4028234e38, *bits.view("float32").tolist()]
    order = Order(items=[{"weight": weight} for weight in weights])
    assert order.to_dict(json=True) == json_format.MessageToDict(google(order))


def test_a_type_serves_as_a_class():
    fields = {"id": 1, "items": [{"parts": [{}]}, {}], "by_sku": {"a": {"sku": "a"}}, "cash": 0}
    order = Order(**fields, status=Status.PAID, main_item=Order.Item(weight=2))
    assert google(order) == GoogleOrder(**fields, status="PAID", main_item={"weight": 2})
    assert isinstance(order, Order) and isinstance(order.main_item, (Search, Order.Item))
    assert isinstance(pickle.loads(pickle.dumps(order)), Order)
    assert not isinstance(order.main_item, Order) and not isinstance(Order, Order)
    assert Order.LARGE is Order.Size.LARGE and Order.name == "Order"
    assert not hasattr(Order, "Absent")
    with pytest.raises(TypeError, match="from_dict"):
        Order({"id": 1})


def test_the_later_spelling_of_a_field_replaces_the_earlier():
    order = Order(mainItem={"sku": "a"}, main_item={"weight": 1}, bySku={"a": {}}, by_sku={"b": {}})
    assert order.to_dict() == {"main_item": {"weight": 1}, "by_sku": {"b": {}}}


def test_a_dict_that_holds_itself_is_refused():
    item = {}
    item["parts"] = [item]
    with pytest.raises(pbwalk.Error, match="deeper"):
        Order(main_item=item)


def test_a_bad_keyword_of_add_changes_nothing():
    order = Order(items=[{}])
    for elements in order.items, order.main_item.parts:
        for _ in range(2):  # A name that was seen before takes a shorter way.
            with pytest.raises(TypeError, match="weight"):
                elements.add(sku="a", weight="heavy")
    assert order == Order(items=[{}])


def test_an_enums_values_are_its_attributes_and_items():
    assert Status.PAID is Status["PAID"] and Status.PAID == 1
    assert (Status.name, len(Status.values)) == ("Status", 4)
    assert (Status["name"], Status["values"]) == (2, 3)
    with pytest.raises(KeyError, match='did you mean "PAID"'):
        Status["PAYD"]
    with pytest.raises(TypeError, match="from_value"):
        Status[1]
    assert not hasattr(Status, "PAYD") and pickle.loads(pickle.dumps(Status)).PAID == 1


@pytest.mark.parametrize(
    "moment",
    [
        datetime(2024, 5, 1, 10, 0, 0, 123456, UTC),
        datetime(1969, 12, 31, 23, 59, 59, 500000, timezone(timedelta(hours=-7))),
        datetime.min,
        datetime.max,
    ],
)
def test_a_timestamp_takes_a_datetime(moment):
    order, theirs = Order(at=moment, history=[moment]), GoogleOrder()
    theirs.at.FromDatetime(moment)
    theirs.history.add().FromDatetime(moment)
    assert google(order) == theirs
    assert order.at.unwrap() == theirs.at.ToDatetime(UTC)


@pytest.mark.parametrize("seconds", [0, 1.5, -1.5, -0.000001, 86400 * 365_000])
def test_a_duration_takes_a_timedelta(seconds):
    span, order, theirs = timedelta(seconds=seconds), Order(), GoogleOrder()
    order.ttl = span
    theirs.ttl.FromTimedelta(span)
    assert google(order) == theirs and order.ttl.unwrap() == span


def test_times_that_do_not_fit_are_reported():
    with pytest.raises(pbwalk.RangeError):
        Order(ttl=timedelta.max)
    for fields in {"at": timedelta()}, {"ttl": datetime.min}, {"at": 5}, {"at": "2024-05-01"}:
        with pytest.raises(pbwalk.WrongTypeError):
            Order(**fields)
    with pytest.raises(pbwalk.DataError, match="not a valid"):
        Order(ttl={"seconds": 1, "nanos": -1}).ttl.unwrap()
    with pytest.warns(UserWarning, match="nanoseconds") as caught:
        assert Order(ttl={"nanos": -1999}).ttl.unwrap() == timedelta(microseconds=-1)
    assert caught[0].filename == __file__
    with pytest.raises(pbwalk.WrongTypeError, match="wraps no value"):
        Order().unwrap()


def test_a_wrapper_takes_its_value():
    order = Order(qty=0, price=2**70, blob=bytearray(b"\xff"))
    assert google(order) == GoogleOrder(qty={}, price={"value": 2.0**70}, blob={"value": b"\xff"})
    order.qty = numpy.int8(3)
    assert [order[name].unwrap() for name in order] == [3, 2.0**70, b"\xff"]
    with pytest.raises(pbwalk.RangeError, match=r"shop\.Order\.qty"):
        order.qty = 2**31
    order.qty = {"value": 4}
    assert order.qty.value == 4


@pytest.mark.parametrize(
    "content",
    [
        {"a": 1, "b": [None, True, 0.5, "é", [], {}, {"string_value": "x"}], "c": {"fields": {}}},
        {"fields": {"a": 1}},
        {"fields": ["a"]},
        {"fields": {"a": {"string_value": 5}}},
        {"fields": {"a": {"struct_value": {"b": 1}}}},
        {"fields": {}, "more": None},
        {"string_value": 5},
    ],
)
def test_a_struct_takes_a_dict(content):
    order = Order(meta=content, note=content, row=[content, None], extras={"k": content, "n": None})
    ours = {"meta": content, "note": content, "row": [content, None]}
    assert google(order) == json_format.ParseDict(
        ours | {"extras": {"k": content, "n": None}}, GoogleOrder()
    )
    assert json.dumps({name: order[name].unwrap() for name in ours}, sort_keys=True) == json.dumps(
        ours, sort_keys=True
    )


def test_a_dict_of_a_structs_own_fields_means_those():
    order = Order(meta={"a": 1, "b": [{"c": None}]}, note="text", row=[[]])
    assert Order.from_dict(order.to_dict()) == order
    assert Order(meta={"fields": {"a": {"numberValue": 1}}}).meta.unwrap() == {"a": 1}
    assert Order(meta={"fields": {"a": order.note}}).meta.unwrap() == {"a": "text"}
    assert Order(meta={"fields": None}, note={}).to_dict() == {"meta": {}, "note": {}}


def test_a_struct_refuses_what_it_would_change():
    order = Order(meta={"a": numpy.arange(2), "b": numpy.float32(0.5), "c": 2**60})
    for bad in {"id": 2**53 + 1}, {"a": [b""]}, {1: 2}, {"at": datetime.min}:
        with pytest.raises(pbwalk.Error):
            order.meta = bad
    assert order.meta.unwrap() == {"a": [0, 1], "b": 0.5, "c": 2**60}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"schema_names": True}, {"preserving_proto_field_name": True}),
        ({"defaults": True}, {"always_print_fields_with_no_presence": True}),
        ({"enums_as_numbers": True}, {"use_integers_for_enums": True}),
    ],
)
def test_json_dicts_are_googles(ours, theirs):
    order = Order(
        id=2**60,
        status="PAID",
        items=[{"weight": 0.1, "parts": [{"weight": 3}]}],
        main_item={"weight": 2},
        at=datetime(2024, 5, 1),
        meta={"a": [1, 1.5, None]},
        qty=3,
        price=4,
        rates={-1: 2},
        reals=[-0.0, 1e21, float("inf"), float("nan"), 5],
        data=b"\xff",
        by_sku={"a": {"weight": 7}},
    )
    for content in order.main_item, order.price, order.qty, order.at:
        order.any.pack(content)
        pool = GoogleOrder.DESCRIPTOR.file.pool
        expected = json_format.MessageToDict(google(order), descriptor_pool=pool, **theirs)
        # As text, in which 2 is not 2.0.
        given = order.to_dict(json=True, **ours)
        assert json.dumps(given, sort_keys=True) == json.dumps(expected, sort_keys=True)
        parsed = json_format.ParseDict(expected, GoogleOrder(), descriptor_pool=pool)
        assert Order.from_dict(expected, json=True) == Order.parse(parsed.SerializeToString())


def test_the_edges_of_json_dicts():
    assert Order.from_dict({"idd": 1}, json=True, ignore_unknown=True) == Order()
    with pytest.raises(pbwalk.NotFoundError, match='did you mean "sku"') as caught:
        Order.from_dict({"items": [{"skuu": 1}]}, json=True)
    assert caught.value.line is None and not re.search(r"\d:\d", str(caught.value))
    source = 'syntax = "proto2"; message Strict { required int32 id = 1; }'
    strict = pbwalk.Schema.from_source({"strict.proto": source}).message("Strict")
    assert strict.from_dict({}, json=True).to_dict(json=True) == {}
    for idle in (
        lambda: Order().to_dict(defaults=True),
        lambda: Order.from_dict({}, ignore_unknown=True),
    ):
        with pytest.raises(pbwalk.Error, match="no effect"):
            idle()


@pytest.mark.parametrize("name", ["query", "descriptor"])
@pytest.mark.parametrize(
    "use",
    [lambda x: x == "tea", lambda x: "tea" != x, lambda x: x in ["tea"], str, "{}".format],  # noqa: SIM300
)
def test_a_hidden_field_is_not_mistaken(name, use):
    search = Search(query="tea", descriptor="tea")
    with pytest.raises(pbwalk.WrongTypeError, match=rf'message\["{name}"\]'):
        use(getattr(search, name))
    assert f'message["{name}"]' in repr(getattr(search, name))


def test_what_hides_a_field_still_works_and_nothing_new_hides_one():
    search = Search(query="tea", unwrap="field")
    assert list(search.query(".query")) == [search["query"]] == ["tea"]
    assert search.descriptor == Search and search.descriptor.new() == Search()
    assert pickle.loads(pickle.dumps(search)) == search and search.unwrap == "field"
    for use in bool, len, hash, lambda x: x.lower():
        with pytest.raises(pbwalk.Error, match="hides the field"):
            use(search.query)
    names = [name for name in dir(pbwalk.Message) if not name.startswith("__")]
    fields = "".join(f"int32 {name} = {at + 1};" for at, name in enumerate(names))
    schema = pbwalk.Schema.from_source({"m.proto": f'syntax = "proto3"; message M {{{fields}}}'})
    message = schema.message("M")()
    hidden = {name for name in names if not isinstance(getattr(message, name), int)}
    assert len(hidden) == 23 and "unwrap" not in hidden  # Those of release 1.0.


def test_googles_names_fail_with_their_equivalents():
    order = Order()
    objects = {"Message": order, "MessageType": Order, "Enum": Status}
    objects |= {"Repeated": order.items, "Map": order.by_sku}
    manual = (ROOT / "docs/python.md").read_text()
    for owner, equivalents in EQUIVALENTS.items():
        for name, equivalent in equivalents.items():
            with pytest.raises(AttributeError, match=re.escape(equivalent)):
                getattr(objects[owner], name)
            assert re.search(rf"^\|.*`{name}`.*\|.*`{re.escape(equivalent)}`", manual, re.M), name
    theirs = {name for name in dir(GoogleOrder()) if name[0].isupper()} - {"Item", "Size"}
    assert {name for name in theirs if not name.isupper()} - EQUIVALENTS["Message"].keys() <= {
        *("BySkuEntry", "ExtrasEntry", "RatesEntry")
    }


def test_the_equivalents_do_what_googles_calls_do():
    def advised(call, message, **names):
        return eval(EQUIVALENTS["Message"][call], {"message": message, **names})

    order = Order(card="x", ttl=timedelta(seconds=3))
    advised("Pack", order.any, other=order.ttl)
    advised("SetInParent", order.main_item)
    theirs = google(order)
    for call in "ByteSize", "IsInitialized", "FindInitializationErrors", "SerializeToString":
        assert advised(call, order) == getattr(theirs, call)()
    assert advised("HasField", order, name="main_item") and theirs.HasField("main_item")
    assert advised("WhichOneof", order, oneof="pay") == theirs.WhichOneof("pay")
    assert [n for n, _ in advised("ListFields", order)] == [f.name for f, _ in theirs.ListFields()]
    assert advised("TypeName", order.any) == theirs.any.TypeName()
    assert advised("Is", order.any, Type=order.ttl.descriptor)
    assert advised("ToJsonString", order.ttl) == theirs.ttl.ToJsonString()
    assert advised("FromJsonString", None, Type=order.ttl.descriptor, text="3s") == order.ttl


def test_names_complete():
    order = Order(by_sku={"tea": {}})
    completer = rlcompleter.Completer({"order": order, "Order": Order, "Status": Status})
    for typed, whole in [
        ("order.main_item.we", "order.main_item.weight"),
        ("Status.PA", "Status.PAID"),
        ("Order.It", "Order.Item("),
    ]:
        assert completer.attr_matches(typed)[0].rstrip("()") == whole.rstrip("(")
    assert "main_item" in order._ipython_key_completions_()
    assert order.by_sku._ipython_key_completions_() == ["tea"]
