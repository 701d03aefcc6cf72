#pragma once

#include "picture/delivery.h"
#include "proto/farm.pb.h"
#include "storage/home.h"

// Where a farm job's files are to go is kept on the machine that submitted it, so that nothing that a coordinator says
// can choose a folder to write in.
namespace kiln {

// A job's key begins with the time of its submission, so that every machine that fetches the
// job gives its files the same date. The keys of Kiln 0.2.0 have none.
std::string make_job_key(WorkDate submitted);
std::optional<WorkDate> date_of_key(std::string_view key);

// Also removes the receipts of jobs that were neither submitted nor fetched here in the last 90 days.
void keep_receipt(const Home& home, const v1::JobSpec& spec, const Destination& destination);
bool has_receipt(const Home& home, const v1::JobSpec& spec);
// With no receipt, the files keep their names and go in the current folder.
Destination recall_destination(const Home& home, const v1::JobSpec& spec);

// A compositor can read any file, so it is kept with the receipts and never comes from a coordinator. Both take the
// settings of a job that names one.
void keep_compositor(const Home& home, const Value& settings, const std::string& compositor);
std::optional<std::string> recall_compositor(const Home& home, const Value& settings);

}  // namespace kiln
