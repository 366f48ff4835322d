import { Documents, refKey } from '../model/document.ts';
import type { Input } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import type { ControlPlane, Manager } from '../platforms/machines/control-plane.ts';
import { controlPlanes, machinesUnder, sequenceOf } from '../platforms/machines/control-planes.ts';
import type { ControlPlaneChange } from '../platforms/machines/control-planes.ts';
import {
  locationOf,
  oldestFirst,
  pickFailureDomain,
  pickMachineToRemove,
} from '../platforms/machines/failure-domain.ts';
import type { ControlPlaneMachine, DomainPick } from '../platforms/machines/failure-domain.ts';
import type { MachineStep } from '../platforms/machines/failure-domain-sequence.ts';
import { spreadOf } from '../platforms/machines/failure-domain-spread.ts';
import type { MachineSpread } from '../platforms/machines/failure-domain-spread.ts';
import { MAX_MACHINES } from '../platforms/machines/kinds.ts';
import { API_VERSION } from '../prepare/prepare.ts';

export interface MachinesOptions extends ControlPlaneChange {
  /** Milliseconds, to tell whether a timed rollout is due. Without it, `rollout.after` is taken to have passed. */
  now?: number;
}

export interface PlannedMachine {
  name: string;
  /** The failure domain in the Machine's spec. */
  failureDomain: string | null;
  /** The zone in which it actually runs, if the input shows that. */
  zone: string | null;
  /** Any of `no-domain`, `unknown-domain`, `outdated`, `deleting`, `marked` and `unhealthy`. */
  states: string[];
}

interface Planned {
  namespace: string;
  name: string;
  manager: Manager['kind'];
  /** The failure domains that tie for the next machine. Empty unless the outcome is `picked`. */
  nextAdd: string[];
  /** The machines that tie to be removed next. */
  nextRemove: string[];
  steps: MachineStep[];
}

export interface UnreadControlPlane extends Planned {
  outcome: 'unreadable';
  error: string;
}

export interface PlannedControlPlane extends Planned {
  outcome: Exclude<DomainPick['outcome'], 'unreadable'>;
  replicas: number;
  etcd: 'stacked' | 'external';
  failureDomains: string[];
  machines: PlannedMachine[];
  spread: MachineSpread;
  /** The unhealthy machines that block any further step. */
  waitsFor: string[];
  /** Machines whose spec should name the domain in which they really run. */
  backfill: { machine: string; failureDomain: string }[];
  notes: string[];
}

export interface MachinePlan {
  apiVersion: typeof API_VERSION;
  kind: 'MachinePlan';
  controlPlanes: (PlannedControlPlane | UnreadControlPlane)[];
}

/** Refuses a count that the API server would refuse. */
function checkReplicas({ ref, manager, stacked, replicas: present }: ControlPlane, replicas: number): void {
  const refuse = (why: string): never => {
    throw new InputError(`${refKey(ref)} cannot have ${replicas} replicas: ${why}`);
  };
  if (!Number.isInteger(replicas) || replicas < 1 || replicas > MAX_MACHINES) refuse(`give 1 to ${MAX_MACHINES}`);
  if (manager.kind === 'ControlPlaneMachineSet' && replicas !== present) refuse(`its count of ${present} is immutable`);
  if (manager.kind !== 'KubeadmControlPlane') return;
  if (stacked && replicas % 2 === 0) refuse('with stacked etcd the count must be odd');
  if (manager.maxSurge === 0 && replicas < 3) refuse('a maxSurge of 0 needs at least 3');
}

function plannedMachine(machine: ControlPlaneMachine, domains: readonly string[]): PlannedMachine {
  const { name, domain, outdated, deleting, marked, unhealthy } = machine;
  const stray = {
    'no-domain': domain === undefined,
    'unknown-domain': domain !== undefined && !domains.includes(domain),
  };
  const states = Object.entries({ ...(domains.length > 0 && stray), outdated, deleting, marked, unhealthy });
  return {
    name,
    failureDomain: domain ?? null,
    zone: locationOf(machine) ?? null,
    states: states.filter(([, holds]) => holds).map(([state]) => state),
  };
}

function planned(plane: ControlPlane, change: ControlPlaneChange): PlannedControlPlane | UnreadControlPlane {
  const { ref, manager, domains, unreadable } = plane;
  const named = { namespace: ref.namespace, name: ref.name, manager: manager.kind };
  const ranked = machinesUnder(plane, change);
  const pick = pickFailureDomain(domains, unreadable === undefined ? ranked : { unreadable });
  if (pick.outcome === 'unreadable') {
    return { ...named, outcome: pick.outcome, error: pick.reason, nextAdd: [], nextRemove: [], steps: [] };
  }
  if (change.replicas !== undefined) checkReplicas(plane, change.replicas);
  const { steps, waitsFor } = sequenceOf(plane, change);
  // A ControlPlaneMachineSet works in index order, so its next step decides the answer, and no ranking is needed.
  const due = manager.kind === 'ControlPlaneMachineSet' ? steps : [];
  const added = due.flatMap((step) => ('add' in step ? (step.add ?? []) : [])).slice(0, 1);
  const removed = due.flatMap((step) => ('remove' in step ? step.remove : [])).slice(0, 1);
  const oldest = plane.machines.toSorted(oldestFirst);
  const misfiled = manager.kind === 'KubeadmControlPlane' ? oldest.filter(({ zone, domain }) => zone !== domain) : [];
  return {
    ...named,
    outcome: pick.outcome,
    nextAdd: added.length > 0 || pick.outcome !== 'picked' ? added : pick.domains,
    nextRemove: removed.length > 0 ? removed : pickMachineToRemove(domains, ranked).map(({ name }) => name),
    steps,
    waitsFor,
    replicas: change.replicas ?? plane.replicas,
    etcd: plane.stacked ? 'stacked' : 'external',
    failureDomains: domains,
    machines: oldest.map((machine) => plannedMachine(machine, domains)),
    spread: spreadOf(plane, plane.machines),
    backfill: misfiled.flatMap(({ name, zone = '' }) =>
      domains.includes(zone) ? { machine: name, failureDomain: zone } : [],
    ),
    notes: plane.notes,
  };
}

/** Which failure domain gets or loses the next control-plane machine, for each control plane in the input. */
export function machines(input: Input, options: MachinesOptions = {}): MachinePlan {
  const planes = controlPlanes(new Documents(input.documents), options.now);
  if (planes.length === 0) {
    const lacking = input.gaps.filter((gap) => /machine|controlplane|cluster\.x-k8s/i.test(gap));
    const problem =
      "the input has no control-plane machines; give Cluster API's Cluster, KubeadmControlPlane and Machines, or OpenShift's Machines";
    throw new InputError([problem, ...lacking].join('. '));
  }
  return {
    apiVersion: API_VERSION,
    kind: 'MachinePlan',
    controlPlanes: planes.map((plane) => planned(plane, options)),
  };
}
