#pragma once

#include "proto/farm.pb.h"
#include "server/scheduler/task_graph.h"

// What can be told of a job from its submission alone.
namespace kiln {

// Both throw InputError for what is past a limit.
void check_spec(const v1::JobSpec& spec);
void check_priority(int priority);

// Throws InputError if the plan has a kernel that every one of these workers was built without.
void require_kernels(const Plan& plan, const std::vector<const v1::WorkerProfile*>& workers);

// Fills in what people tell the job by: its name, file, outputs, needs and frames.
void describe_spec(const v1::JobSpec& spec, const google::protobuf::RepeatedPtrField<v1::Output>& outputs,
                   v1::JobStatus& status);

// About how much of the coordinator's memory a job takes while it is listed, and how much more until it has ended.
int64_t record_bytes(const v1::JobStatus& status);
int64_t plan_bytes(const v1::JobSpec& spec, const TaskGraph& graph);

}  // namespace kiln
