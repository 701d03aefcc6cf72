"""Lists, follows and cancels a farm's jobs, with nothing of Kiln but its .proto files.

Generate the `proto` package in the current folder, from /usr/share/kiln or the project's root, and run from there:

    python3 -m grpc_tools.protoc -I/usr/share/kiln --python_out=. --grpc_python_out=. /usr/share/kiln/proto/farm*.proto
    PYTHONPATH=. python3 /usr/share/kiln/examples/python/farm.py client.json list
"""

import argparse
import json
import sys
from pathlib import Path

import grpc
from proto import farm_pb2, farm_service_pb2_grpc


def connect(join_file):
    join = json.loads(join_file.read_bytes())
    credentials = grpc.composite_channel_credentials(
        grpc.ssl_channel_credentials(join["certificate"].encode()),
        grpc.access_token_call_credentials(join["token"]),
    )
    # Every farm's certificate has this name, whatever its address.
    options = [("grpc.ssl_target_name_override", "kiln-farm"), ("grpc.enable_http_proxy", 0)]
    return farm_service_pb2_grpc.FarmStub(grpc.secure_channel(join["address"], credentials, options))


def show(job):
    state = farm_pb2.JobState.Name(job.state).removeprefix("JOB_STATE_").lower()
    print(f"{job.id} {job.name} {state} {job.progress:.0%}", flush=True)


def list_jobs(farm):
    after = 0
    while jobs := farm.ListJobs(farm_pb2.PageRequest(after=after)).jobs:
        for job in jobs:
            show(job)
        after = jobs[-1].id


def follow(farm, job):
    for update in farm.Watch(farm_pb2.WatchRequest(job=job)):
        show(update.status)


def cancel(farm, job):
    show(farm.Control(farm_pb2.ControlRequest(job=job, action=farm_pb2.ControlRequest.ACTION_CANCEL)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("join_file", type=Path, help="the client.json that `kiln server` wrote")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list", help="list the jobs")
    commands.add_parser("follow", help="show a job's progress until it ends").add_argument("id", type=int)
    commands.add_parser("cancel", help="stop a job").add_argument("id", type=int)
    arguments = parser.parse_args()

    try:
        farm = connect(arguments.join_file)
    except (OSError, ValueError, KeyError) as error:
        sys.exit(f"{arguments.join_file}: not a usable join file: {error}")
    try:
        if arguments.command == "list":
            list_jobs(farm)
        elif arguments.command == "follow":
            follow(farm, arguments.id)
        else:
            cancel(farm, arguments.id)
    except grpc.RpcError as error:
        sys.exit(error.details())


if __name__ == "__main__":
    main()
