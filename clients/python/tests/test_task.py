from datetime import date
from decimal import Decimal

from stagework import Bot

from .case import EngineCase


class DataTest(EngineCase):
    def test_a_lone_string_is_one_tag(self):
        item = self.attempt("stages: [{name: a}]", {}, lambda task: setattr(task, "tags", "urgent"))
        self.assertEqual(list(item.tags), ["urgent"])

    def test_numbers_stay_exact_and_dates_are_iso(self):
        def handler(task):
            task.data["total"] = task.data["price"] * 3
            task.data["whole"] = task.data["whole"].quantize(Decimal("0.01"))
            task.data["due"] = date(2027, 4, 3)

        data = {"price": Decimal("0.10"), "whole": 100, "id": 9007199254740993}
        item = self.attempt(
            "fields: {price: decimal, whole: decimal, due: date}, stages: [{name: a}]", data, handler
        )
        self.assertEqual(
            {name: str(value) for name, value in item.data.items()},
            {
                "price": "0.10",
                "total": "0.30",
                "whole": "100.00",
                "id": "9007199254740993",
                "due": "2027-04-03",
            },
        )

    def test_nested_changes_removals_status_and_tags_are_saved(self):
        def handler(task):
            task.data["lines"][0]["ok"] = True
            task.data["emptied"] = None
            del task.data["deleted"]
            task.tags = {"new"} | (task.tags - {"old"})
            task.status, task.message = "checked", "all well"

        process = self.define("stages: [{name: a}]")
        item = self.client.add(process, {"lines": [{}], "emptied": 1, "deleted": 2}, tags=["old", "kept"])
        self.work(process, "a", handler)
        item = self.client.get(item.id)
        self.assertEqual(item.data, {"lines": [{"ok": True}]})
        self.assertEqual(
            (set(item.tags), item.status, item.message), ({"kept", "new"}, "checked", "all well")
        )

    def test_a_checkpoint_shows_at_once_and_can_be_undone(self):
        seen = []

        def handler(task):
            task.data["step"] = 1
            task.tags.add("half")
            task.checkpoint()
            seen.append(self.client.get(task.item.id))
            task.data["step"] = 0
            task.tags.clear()

        item = self.attempt("stages: [{name: a}]", {"step": 0}, handler)
        self.assertEqual((seen[0].state, seen[0].data, seen[0].tags), ("running", {"step": 1}, ["half"]))
        self.assertEqual((item.data, item.tags), ({"step": 0}, []))

    def test_a_misspelt_attribute_is_an_error(self):
        item = self.attempt("stages: [{name: a}]", {}, lambda task: setattr(task, "skip_to", "end"))
        self.assertEqual(item.error.code, "AttributeError")

    def test_a_secret_is_for_the_holder_and_stays_out_of_a_repr(self):
        seen = []
        keys = "fields: {iban: {secret: true}}, stages: [{name: a}]"
        item = self.attempt(keys, {"iban": "DE0212"}, lambda task: seen.append(task.item))
        self.assertEqual((seen[0].data["iban"], item.data["iban"]), ("DE0212", "********"))
        self.assertNotIn("DE0212", repr(seen[0]))

    def test_files(self):
        name = "März +50% #1?.bin"
        process = self.define("stages: [{name: a}]")
        item = self.client.add(process, {})
        self.client.attach(item.id, "in.bin", b"\x00\xff")

        def handler(task):
            path = self.folder / "copy"
            path.write_bytes(task.read_file("in.bin") * 100_000)
            task.attach(name, path)
            task.attach("empty", b"")
            task.detach("in.bin")
            task.data["names"] = task.files

        self.work(process, "a", handler)
        item = self.client.get(item.id)
        self.assertEqual((sorted(item.files), item.data["names"]), ([name, "empty"], [name, "empty"]))
        self.assertEqual(self.client.read_file(item.id, name), b"\x00\xff" * 100_000)


class ChildrenTest(EngineCase):
    def setUp(self):
        super().setUp()
        self.lines = self.define("key: n, stages: [{name: a}]")

    def test_children_come_in_batches_and_with_their_files(self):
        def handler(task):
            line = {}
            for line["n"] in range(130):
                task.add_child(line, process=self.lines)
            task.add_child({"n": 130}, process=self.lines, files={"a.txt": b"scan"}, priority=1)
            task.add_child({"n": 131}, process=self.lines)

        parent = self.attempt("stages: [{name: a}]", {}, handler)
        children = {child.data["n"]: child for child in self.client.list(self.lines, state="pending")}
        self.assertEqual(sorted(children), list(range(132)))
        self.assertEqual((children[130].parent_id, children[130].priority), (parent.id, 1))
        self.assertEqual(self.client.read_file(children[130].id, "a.txt"), b"scan")

    def test_a_stage_after_a_join_reads_the_children(self):
        orders = self.define(f"stages: [{{name: a, into: {self.lines}, join: all_ended}}, {{name: b}}]")
        order = self.client.add(orders, {})
        self.work(orders, "a", lambda task: task.add_child({"n": 7}))
        self.work(self.lines, "a", lambda task: None)
        self.wait_until(lambda: self.client.get(order.id).stage == "b")
        self.work(
            orders, "b", lambda task: task.data.update(seen=[[c.key, c.state] for c in task.children()])
        )
        order = self.client.get(order.id)
        self.assertEqual((order.data["seen"], order.children["done"]), ([["7", "done"]], 1))

    def test_a_token_for_one_process_reads_children_in_another(self):
        orders = self.define(f"stages: [{{name: a, into: {self.lines}}}, {{name: b}}]")
        order = self.client.add(orders, {})
        bot = Bot(self.engine.url, self.engine.create_token("bot", orders))
        bot.stage(orders, "a")(lambda task: task.add_child({"n": 7}))
        bot.stage(orders, "b")(lambda task: task.data.update(keys=[child.key for child in task.children()]))
        bot.run(drain=True)
        order = self.client.get(order.id)
        self.assertEqual((order.error, order.data), (None, {"keys": ["7"]}))

    def test_a_duplicate_key_is_a_business_error_and_leaves_no_child(self):
        for files in (None, {"a.txt": b""}):

            def handler(task, files=files):
                task.add_child({"n": 1}, process=self.lines, files=files)
                task.add_child({"n": 1}, process=self.lines, files=files)

            with self.subTest(files=files):
                error = self.attempt("stages: [{name: a}]", {}, handler).error
                self.assertEqual((error.type, error.code), ("business", "duplicate_key"))
                self.assertEqual(list(self.client.list(self.lines, state="pending")), [])
