#pragma once

#include "ir/graph/rewriter.h"
#include "reduce/search.h"

/// Each step proposes its kind of smaller case wherever it can, once.
namespace tgauge::reduction {

void run_to_fixed_point(Search& search);

// cuts.cpp
void focus_on_wrong_output(Search& search);
void drop_outputs(Search& search);
/// Removes runs of nodes. What they gave becomes an input or a constant with the reference's
/// value, and what only they used becomes an output.
void cut_nodes(Search& search);

// nodes.cpp
/// Puts an operand in the place of a node's result.
void bypass_nodes(Search& search);
/// Also drops optional results.
void drop_operands(Search& search);
void swap_ops(Search& search);
/// Puts the results of nodes before inputs and constants.
void order_operands(Search& search);
/// Looks for the failure inside a composite. Says whether it found a smaller case.
bool expand_composites(Search& search);

// shapes.cpp
void shrink_dims(Search& search);
void drop_unit_axes(Search& search);

// details.cpp
void simplify_attrs(Search& search);
void free_constants(Search& search);
void simplify_dtypes(Search& search);
void simplify_values(Search& search);
void simplify_schedule(Search& search);

// routines.cpp
/// Their statements, their bounds and expressions, and the dims of their tensors.
void shrink_loop_programs(Search& search);
Operation with_dtype(const Operation& loops, DType from, DType to);

// models.cpp
/// Shrinks a traced case's model, runs and symbolic dims, until the plain graph fails too.
void shrink_model(Search& search);

// gradients.cpp
/// Runs all steps on what is differentiated, and differentiates each candidate anew. Otherwise a
/// cut would part the values from their inputs.
void shrink_forward_part(Search& search);

using Replacement = std::function<void(Rewriter&, const Node&)>;
/// The graph with one node made by `replace`.
Graph with_node(const Graph& graph, size_t position, const Replacement& replace);

using LeafChange = std::function<Tensor(ValueId, const Tensor&)>;
/// Is given a node of the old graph, and the types of its new operands.
using NodeChange = std::function<Operation(const Node&, const Call&)>;

/// The graph with other inputs and constants, and perhaps other attributes to suit them.
Graph rebuilt(const Graph& graph, const LeafChange& change_leaf,
              const NodeChange& change_node = {});

}  // namespace tgauge::reduction
