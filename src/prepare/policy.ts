import { type Document, Documents, refOf } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { applyPatches } from '../model/patch.ts';
import type { Confinement } from '../placement/daemon-sets.ts';
import { placementsIn } from '../placement/placement.ts';
import { type PlacementResult, type PolicyOptions, resolvePlacements } from '../placement/policy.ts';
import { whyNotApplied } from '../placement/status.ts';
import { hostedOwners, reconcileHostedClusters } from '../platforms/hypershift/reconcile.ts';
import {
  impliedIngressController,
  ingressOwners,
  reconcileRouters,
  ROUTER_NAMESPACE,
} from '../platforms/openshift/ingress.ts';
import {
  impliedRegistryConfig,
  reconcileRegistry,
  REGISTRY_NAMESPACE,
  registryOwners,
  unplaceableBesideRegistry,
} from '../platforms/openshift/registry.ts';
import type { Expansion } from '../platforms/platform.ts';
import { POLICY_KINDS } from '../platforms/policy-kinds.ts';
import { KNOWN_WORKLOADS } from '../platforms/workload-kinds.ts';
import { impliedMonitoringConfig, monitoringOwners, reconcileMonitoring } from '../platforms/openshift/monitoring.ts';

const KIND_NAMES = new Set(POLICY_KINDS.map(({ kind }) => kind));

/** What each Placement changes. Where an operator owns a workload, the patch is aimed at that operator's object. */
export function evaluatePlacements(documents: Documents, options: PolicyOptions = {}): PlacementResult[] {
  const owners = [hostedOwners, ingressOwners, registryOwners, unplaceableBesideRegistry, monitoringOwners].flatMap(
    (ownersIn) => ownersIn(documents),
  );
  return resolvePlacements(documents, owners, KNOWN_WORKLOADS, options);
}

/** The same, where a Placement that cannot be applied is bad input. */
export function soundPlacements(documents: Documents): PlacementResult[] {
  const results = evaluatePlacements(documents);
  const failed = results.find(({ errors }) => errors.length > 0);
  if (failed) throw new InputError(failed.errors[0]!, failed.placement.source);
  return results;
}

function placedNamespaces(documents: Documents): Set<string> {
  const inForce = placementsIn(documents).filter((placement) => !whyNotApplied(placement));
  return new Set(inForce.flatMap(({ object }) => object.spec.workloads.namespaces));
}

function withAdded(documents: Documents, added: readonly Document[]): Documents {
  return added.length > 0 ? new Documents([...documents.all, ...added]) : documents;
}

export function withImpliedMonitoring(documents: Documents): Documents {
  const named = [...placedNamespaces(documents)];
  return withAdded(
    documents,
    named.flatMap((namespace) => impliedMonitoringConfig(documents, namespace)),
  );
}

function withImpliedOwners(documents: Documents): Documents {
  const named = placedNamespaces(documents);
  return withAdded(documents, [
    ...(named.has(ROUTER_NAMESPACE) ? impliedIngressController(documents) : []),
    ...(named.has(REGISTRY_NAMESPACE) ? impliedRegistryConfig(documents) : []),
  ]);
}

/** What the operator has held back never reached the cluster, so it must not be simulated as if it had. */
function enforcedPlacements(documents: Documents): PlacementResult[] {
  const results = soundPlacements(documents);
  const held = results.flatMap((result) => {
    const why = whyNotApplied(result.placement);
    const warning = `the operator has not applied all of it, so only what is already in the cluster counts. Its status is ${why}`;
    return why ? [{ ...result, patches: [], confined: [], warnings: [warning] }] : [];
  });
  if (held.length === 0) return results;
  // Each Placement builds on the edits of those before it, so the others are worked out again.
  const absent = new Set<Document>(held.map(({ placement }) => placement));
  return [...soundPlacements(new Documents(documents.all.filter((each) => !absent.has(each)))), ...held];
}

/** Applies each Placement, then does what HyperShift and the ingress, registry and monitoring operators would do next. */
export function withPolicy(documents: Document[]): Expansion & { confined: Confinement[] } {
  if (!documents.some(({ object }) => KIND_NAMES.has(object.kind)))
    return { documents, gaps: [], notModelled: [], confined: [] };
  const before = withImpliedMonitoring(withImpliedOwners(new Documents(documents)));
  const results = enforcedPlacements(before);
  const patches = results.flatMap((result) => result.patches);
  const placed = patches.length > 0 ? new Documents(applyPatches(before.all, patches)) : before;
  const steps = [reconcileHostedClusters, reconcileRouters, reconcileRegistry, reconcileMonitoring].flatMap(
    (reconcile) => reconcile(placed),
  );
  const removed = new Set(steps.flatMap((step) => step.removed ?? []));
  const kept = applyPatches(
    placed.all.filter((document) => !removed.has(document)),
    steps.flatMap((step) => step.patches ?? []),
  );
  return {
    // What only stands for something has never run, so there is no rollout from it to check.
    documents: [
      ...kept.map((document) => (document.generated ? { ...document, previous: undefined } : document)),
      ...steps.flatMap((step) => step.added ?? []),
    ],
    gaps: [],
    confined: results.flatMap(({ confined }) => confined),
    notModelled: [
      ...results.flatMap(({ placement, warnings }) =>
        warnings.map((reason) => ({ object: refOf(placement.object), reason })),
      ),
      ...steps.flatMap((step) => step.notModelled ?? []),
    ],
  };
}
