"""What the tests of the add-on share. It is installed from its zip."""

import importlib
import tempfile

import bpy

import commands
import harness

PACKAGE = "bl_ext.tests.kiln"


def module(name):
    return importlib.import_module(f"{PACKAGE}.{name}")


class Case(commands.Case):
    @classmethod
    def setUpClass(cls):
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        bpy.context.preferences.extensions.repos.new(name="Tests", module="tests", custom_directory=folder)
        archive = harness.KILN.parent / "installable/kiln-blender.zip"
        bpy.ops.extensions.package_install_files(filepath=str(archive), repo="tests", enable_on_install=True)

    def setUp(self):
        super().setUp()
        self.preferences = bpy.context.preferences.addons[PACKAGE].preferences
        self.preferences.program, self.preferences.farm = str(harness.KILN), ""
        harness.world(lambda graph: graph.node("Background", {"Color": (0.1, 0.2, 0.4)}))
        self.material = harness.material(lambda graph: graph.node("BsdfDiffuse", {"Color": (1, 0.5, 0.2)}))
        bpy.context.view_layer.objects.active = harness.sphere(self.material, location=(1, 0.6, 0))
        harness.camera(lens=35)
        self.scene.render.resolution_x = 64
        self.scene.render.engine = "KILN"

    def press_f12(self):
        return self.render_cycles()

    def finish_commands(self):
        farm = module("farm").FARM
        commands.wait_until(lambda: (farm.poll(), not farm.running)[1])
        return farm
