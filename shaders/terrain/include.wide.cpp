#include "core/check.h"
#include "core/error.h"
#include "shaders/terrain_node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    {.name = "file",
     .type = Type::kFile,
     .help = "Another terrain job. Its size, extent, seed and outputs are not used."},
    {.name = "look",
     .type = Type::kChoice,
     .choices = "alpine desert fjords island monuments moon",
     .help = "In place of a file: one of the graphs that come with Kiln, with its colours."},
    {.name = "with",
     .type = Type::kAny,
     .count = Count::kNamed,
     .help = "Values for the graph's parameters. One may be the name of a node of this job."},
    kNodeSeedParameter,
});

void check(const Value& node, const CheckContext& context, const std::string& place) {
  if (node.has("file") == node.has("look")) refuse(context, place, R"(an include needs either a "file" or a "look")");
}

// Only the client may open files, so it replaces this node (job/terrain/include_graphs.h).
StoredField plan(NodePlanner& /*node*/) { throw InputError("an include node has not been replaced by its graph"); }

}  // namespace

extern constexpr NodeType include_node{
    .declaration =
        {"include",
         "Another graph, as one node: its \"height\", or else its first output. NAME.NODE is any node in it.",
         kParameters, check},
    .plan = plan,
};

}  // namespace kiln::KILN_ISA
