"""The exporter's guess at what moves, which lets workers keep the tree of all else."""

import json

import harness


class Motion(harness.Case):
    def test_what_is_keyed_or_follows_something_keyed_moves_and_the_rest_is_still(self) -> None:
        keyed = harness.place(None)
        keyed.keyframe_insert("location")
        harness.cube(harness.material(lambda _: None, "Child"), parent=keyed)
        harness.cube(harness.material(lambda _: None, "Tracker")).constraints.new("TRACK_TO").target = keyed
        harness.cube(harness.material(lambda _: None, "Still")).modifiers.new("Bevel", "BEVEL")
        prototypes = json.loads(self.export().job.with_suffix(".kscene").read_text())["prototypes"]
        moves = {prototype["materials"][0]: prototype["moves"] for prototype in prototypes}
        self.assertEqual(moves, {"Child": True, "Tracker": True, "Still": False})
