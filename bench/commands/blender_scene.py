"""Runs inside Blender, for against_blender. It frames a model in job.json, or renders that job with Cycles."""

import json
import math
import sys
from pathlib import Path

import bpy
import numpy
from mathutils import Vector

# Blender 3.4's glTF importer uses a name that NumPy 1.24 dropped.
numpy.bool = bool

JOB = Path("job.json")


def from_gltf(point):
    return Vector((point[0], -point[2], point[1]))


def to_gltf(point):
    return [point.x, point.z, -point.y]


def import_model(path):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    return bpy.context.scene


def write_job(model, width, height, samples):
    meshes = [each for each in import_model(model).objects if each.type == "MESH"]
    corners = numpy.array([mesh.matrix_world @ Vector(corner) for mesh in meshes for corner in mesh.bound_box])
    low, high = Vector(corners.min(axis=0)), Vector(corners.max(axis=0))
    middle = (low + high) / 2
    eye = middle + Vector((0.55, -0.7, 0.45)) * (high - low).length
    job = {
        "scene": model,
        "camera": {"position": to_gltf(eye), "look_at": to_gltf(middle), "fov": 40},
        "lights": [{"type": "sun", "direction": [-0.3, -1, -0.6], "intensity": 3}],
        "environment": {"color": [0.4, 0.4, 0.4]},
        "size": [int(width), int(height)],
        "samples": int(samples),
        "max_bounces": 8,
        "adaptive": False,
        "tonemap": {"type": "standard"},
    }
    JOB.write_text(json.dumps(job))


def add_aimed(scene, data, direction):
    added = bpy.data.objects.new(data.name, data)
    added.rotation_euler = direction.to_track_quat("-Z", "Y").to_euler()
    scene.collection.objects.link(added)
    return added


def add_camera(scene, camera):
    eye = from_gltf(camera["position"])
    ahead = from_gltf(camera["look_at"]) - eye
    lens = bpy.data.cameras.new("camera")
    lens.sensor_fit = "VERTICAL"
    lens.angle_y = math.radians(camera["fov"])
    lens.clip_start, lens.clip_end = ahead.length / 100, ahead.length * 100
    scene.camera = add_aimed(scene, lens, ahead)
    scene.camera.location = eye


def render():
    job = json.loads(JOB.read_text())
    scene = import_model(job["scene"])
    add_camera(scene, job["camera"])
    sun = bpy.data.lights.new("sun", "SUN")
    sun.energy = job["lights"][0]["intensity"]
    add_aimed(scene, sun, from_gltf(job["lights"][0]["direction"]))
    scene.world = bpy.data.worlds.new("sky")
    scene.world.color = job["environment"]["color"]

    scene.render.engine = "CYCLES"
    cycles = scene.cycles
    cycles.samples = job["samples"]
    cycles.use_adaptive_sampling = cycles.use_denoising = False
    cycles.sample_clamp_indirect = cycles.blur_glossy = 0
    cycles.max_bounces = job["max_bounces"]
    cycles.diffuse_bounces = cycles.glossy_bounces = cycles.transmission_bounces = job["max_bounces"]
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = job["size"]
    scene.render.image_settings.color_mode = "RGB"
    scene.render.filepath = str(Path("blender.png").resolve())
    bpy.ops.render.render(write_still=True)


action, *arguments = sys.argv[sys.argv.index("--") + 1 :]
{"write-job": write_job, "render": render}[action](*arguments)
