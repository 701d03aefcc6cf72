# Run by scripts/check-godot, in a project that has imported the bake of level.json.
extends SceneTree

const LEVEL := "res://level/"
# An error in a script ends only its own function, so the checks that pass are counted.
const CHECKS := 14

var passed := 0
var heights: Image
var spacing: float
# Where Terrain3D puts the first sample, and the middle of the map, on which meshes are centred.
var corner: Vector3
var middle: Vector3


func report(what: String, worst: float, allowed: float) -> void:
	var is_good := worst <= allowed
	print("%s %s: %.4f, and %.4f is allowed" % ["ok  " if is_good else "FAIL", what, worst, allowed])
	passed += 1 if is_good else 0


# Bilinear, as Terrain3D's get_height() is.
func height_at(place: Vector3) -> float:
	var at := (place - corner) / spacing
	var x := mini(int(at.x), heights.get_width() - 2)
	var z := mini(int(at.z), heights.get_height() - 2)
	var north := lerpf(heights.get_pixel(x, z).r, heights.get_pixel(x + 1, z).r, at.x - x)
	var south := lerpf(heights.get_pixel(x, z + 1).r, heights.get_pixel(x + 1, z + 1).r, at.x - x)
	return lerpf(north, south, at.z - z)


func triangles_of(file: String) -> TriangleMesh:
	var scene: Node = load(LEVEL + file).instantiate()
	var triangles: TriangleMesh = scene.find_children("*", "MeshInstance3D")[0].mesh.generate_triangle_mesh()
	scene.free()
	return triangles


# It is -INF where the mesh has nothing.
func surface_at(mesh: TriangleMesh, place: Vector3) -> float:
	var hit := mesh.intersect_ray(Vector3(place.x - middle.x, 1000, place.z - middle.z), Vector3.DOWN)
	return hit.position.y if hit else -INF


# Without a display, a MultiMesh gives back only its whole buffer.
func transforms_of(species: String) -> Array[Transform3D]:
	var scene: Node = load(LEVEL + "godot/%s.tscn" % species).instantiate()
	root.add_child(scene)
	var transforms: Array[Transform3D] = []
	var unpainted := 0
	for node: MultiMeshInstance3D in scene.get_children():
		var material: BaseMaterial3D = node.multimesh.mesh.surface_get_material(0)
		unpainted += 0 if material.vertex_color_use_as_albedo else 1
		var cells := node.multimesh.buffer
		for first in range(0, node.multimesh.instance_count * 12, 12):
			var column := func(index: int) -> Vector3:
				return Vector3(cells[first + index], cells[first + 4 + index], cells[first + 8 + index])
			transforms.append(Transform3D(column.call(0), column.call(1), column.call(2), column.call(3)))
	report("%s, models without their colours" % species, unpainted, 0)
	return transforms


func check_species(species: String, leans: bool, ground: TriangleMesh, waters: Array[TriangleMesh]) -> void:
	var transforms := transforms_of(species)
	var rows := FileAccess.get_file_as_string(LEVEL + species + ".csv").count("\n") - 1
	report("%d %s, missing from the scene" % [rows, species], absi(rows - transforms.size()) if rows > 100 else INF, 0)
	var off_heights := 0.0
	var off_mesh := 0.0
	var under_water := 0.0
	var tilt := 0.0
	for transform in transforms:
		var foot := transform.origin
		off_heights = maxf(off_heights, absf(foot.y - height_at(foot)))
		off_mesh = maxf(off_mesh, absf(foot.y - surface_at(ground, foot)))
		for water in waters:
			under_water = maxf(under_water, surface_at(water, foot) - foot.y)
		var up := Vector3.UP
		if leans:
			var east := Vector3(spacing, 0, 0)
			var south := Vector3(0, 0, spacing)
			up = Vector3(
				height_at(foot - east) - height_at(foot + east),
				2 * spacing,
				height_at(foot - south) - height_at(foot + south)
			)
		if (foot - middle).abs().x < middle.x - spacing and (foot - middle).abs().z < middle.z - spacing:
			tilt = maxf(tilt, rad_to_deg(transform.basis.y.angle_to(up)))
	report("%s, metres off the heights" % species, off_heights, 0.002)
	# A mesh cuts each cell into two flat triangles.
	report("%s, metres off the mesh" % species, off_mesh, 0.1 * spacing)
	report("%s, metres under water" % species, under_water, 0.1 * spacing)
	report("%s, degrees from %s" % [species, "the ground's normal" if leans else "upright"], tilt, 0.1)


func check_water(name: String, water: TriangleMesh) -> void:
	var corners := water.get_faces()
	var buried := 0
	for first in range(0, corners.size(), 3):
		var center := (corners[first] + corners[first + 1] + corners[first + 2]) / 3
		buried += 1 if center.y < height_at(center + middle) else 0
	# Its rim is tucked under the banks.
	report("%s, share of %d triangles under the ground" % [name, corners.size() / 3], 3.0 * buried / corners.size(), 0.4)


func _process(_seconds: float) -> bool:
	var manifest: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(LEVEL + "manifest.json"))
	var importer: Dictionary = manifest.outputs[0].godot
	heights = Image.new()
	heights.load_exr_from_buffer(FileAccess.get_file_as_bytes(LEVEL + "godot/height.exr"))
	spacing = importer.vertex_spacing
	corner = Vector3(importer.import_position[0], 0, importer.import_position[1]) * spacing
	middle = corner + Vector3(manifest.extent[0], 0, manifest.extent[1]) / 2

	var ground := triangles_of("ground.glb")
	var waters: Array[TriangleMesh] = [triangles_of("river.glb"), triangles_of("lakes.glb")]
	check_water("river", waters[0])
	check_water("lakes", waters[1])
	check_species("trees", false, ground, waters)
	check_species("rocks", true, ground, waters)
	if passed == CHECKS:
		print("All is well in Godot ", Engine.get_version_info().string)
	return true
