#pragma once
// Zhang-McFarlane deep convection; docs/science/zm.md has the science.
//
// Each call checks shapes and parameters (throwing geokos::Error), enqueues its work on `exec` and returns. It
// allocates nothing and does not fence. Every output is written in full; outputs must not overlap inputs. A column
// with bad values is reported in the call's `status`, and one that failed in `convect` fails in the later calls too.
// Several host threads may call at once, each with its own instance and workspace.
// `Exec` is Serial, OpenMP or the GPU's execution space; `Real` is double.

#include "geokos/core/workspace.hpp"
#include "geokos/zm/fields.hpp"
#include "geokos/zm/params.hpp"

namespace geokos::zm {

/// Enough for any of the four calls on up to this many columns, with any number of tracers.
template <class Exec, class Real = double>
std::size_t workspace_bytes(const Exec& exec, std::size_t columns, std::size_t levels, const Launch& launch = {});

/// Parcel, trigger, updraft, downdraft and closure: the tendencies of heat and moisture, and the plume. Some settings
/// need more fields, which `conditional_fields` lists.
template <class Exec, class Real>
void convect(const Exec& exec, const Params& params, const ConvectionInputs<Exec, Real>& inputs,
             const Plume<Exec, Real>& plume, const ConvectionOutputs<Exec, Real>& outputs, Workspace<Exec>& workspace,
             const Launch& launch = {});

/// Evaporation, freezing and melting of the plume's precipitation, in the air as convection leaves it.
template <class Exec, class Real>
void evaporate(const Exec& exec, const Params& params, const EvaporationInputs<Exec, Real>& inputs,
               const Plume<Exec, Real>& plume, const EvaporationOutputs<Exec, Real>& outputs,
               Workspace<Exec>& workspace, const Launch& launch = {});

/// Transport of horizontal momentum by the plume.
template <class Exec, class Real>
void transport_momentum(const Exec& exec, const Params& params, const MomentumInputs<Exec, Real>& inputs,
                        const Plume<Exec, Real>& plume, const MomentumOutputs<Exec, Real>& outputs,
                        Workspace<Exec>& workspace, const Launch& launch = {});

/// Transport of any number of tracers by the plume, in one pass. It may be called again for other tracers.
template <class Exec, class Real>
void transport_tracers(const Exec& exec, const Params& params, const TracerInputs<Exec, Real>& inputs,
                       const Plume<Exec, Real>& plume, const TracerOutputs<Exec, Real>& outputs,
                       Workspace<Exec>& workspace, const Launch& launch = {});

}  // namespace geokos::zm
