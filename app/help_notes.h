#pragma once

// What `--help` prints below each list of options.
namespace kiln::help_notes {

inline constexpr const char* kProgram = R"(Examples:
  kiln render car.glb -o car.png       Frame, light and render a model
  kiln bake island.json -o island      Write a terrain's heightmaps and masks
  kiln edit island.json                Shape a terrain by eye, in a browser
  kiln describe render                 List the keys of a job file

`kiln COMMAND --help` has each command's options and examples.)";

inline constexpr const char* kRender = R"(Examples:
  kiln render car.glb --denoise -o car.png
  kiln render car.glb --turntable 120 --denoise -o car.mp4
  kiln render car.glb --set environment.map=studio.hdr --set transparent=true
  kiln render shot.blend --frames all -o shot_####.png
  kiln render shot.json --frames 1-100 -o shot_####.exr --farm client.json --detach

Options override the job file, whose keys `kiln describe render` lists. With neither --farm,
KILN_FARM nor --detach, the job runs inside this command. A .blend needs Blender 4.2 or later
on this machine: `blender` on the PATH, or the program that KILN_BLENDER names.)";

inline constexpr const char* kBake = R"(Examples:
  kiln bake island.json --size 513 -o draft
  kiln bake island.json --size 4033 --preset unreal -o island

--preset replaces the job's first preset, or adds one for its "height" or first output.
Start from a job in examples/terrain. `kiln describe terrain` lists a job's keys, and
`kiln describe output` its files, masks and engine presets. In the folder, preview.png shows
the result, and manifest.json has the scales to type into the engine.
`kiln render examples/terrain/island_view.json` shows how to render a terrain.)";

inline constexpr const char* kDescribe = R"(Examples:
  kiln describe render                 The keys of a render job
  kiln describe material               Every material
  kiln describe erode                  One terrain node)";

inline constexpr const char* kServer = R"(A farm on this machine:
  kiln server
  kiln worker
  kiln render shot.json --detach
  kiln dashboard

For other machines, add --listen 0.0.0.0:7420. Copy join/worker.json or join/client.json to
each, as you would a password, and name it with --farm. The log says where they are: under
KILN_HOME, which is ~/.local/share/kiln by default.

--store needs AWS_ENDPOINT_URL, AWS_REGION, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.)";

inline constexpr const char* kBackup = R"(Example:
  kiln backup /mnt/nas/kiln            Each night, on the coordinator's machine
  KILN_HOME=/mnt/nas/kiln kiln server  On another machine, once the first is lost

A backup holds the farm's keys, so keep it as private as KILN_HOME.)";

inline constexpr const char* kFetch = R"(Examples:
  kiln fetch 12                        Every file, where the job's -o said
  kiln fetch 12 --frames 40-45         Those frames, as soon as they are done
  kiln fetch --follow -o /mnt/show     Every job's files, until stopped

With --follow, a job from another machine is written where its -o said if that is inside the
folder, and otherwise in a folder of its own there.)";

inline constexpr const char* kWorker = R"(Examples:
  kiln worker --name render01 --tag farm
  kiln worker --hours "mon-fri 19:00-08:00" --hours sat-sun
  kiln worker --when-idle 600

Give --farm the worker.json that `kiln server` wrote. On the coordinator's machine it is
found without.)";

}  // namespace kiln::help_notes
