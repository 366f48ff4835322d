// What refuses or stalls an upgrade to a given release, before any node is drained.
import { aboutOf, CLUSTER_REF, type NotModelled } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import type { Node } from '../model/node.ts';
import { listOf } from '../model/words.ts';
import { clusterVersionIn, type Hop, minorOf, openShiftGates } from '../platforms/openshift/upgrade-gates.ts';
import { activePools, type Gate, type UpgradePlan } from '../platforms/upgrade-plan.ts';
import type { Prepared } from '../prepare/prepare.ts';
import { poollessNodes } from '../rules/upgrade-blocked.ts';

/** OpenShift 4.16 has Kubernetes 1.29. */
const KUBERNETES_AHEAD = 13;
/** How many minor releases a kubelet may be older than the API server. */
const MOST_SKEW = 3;

function kubernetesMinor(version: string | undefined): number | undefined {
  const minor = /^v?1\.(\d+)/.exec(version ?? '')?.[1];
  return minor === undefined ? undefined : Number(minor);
}

function hopOf({ platform }: Prepared, wanted: string | undefined): Hop {
  const isOpenShift = platform.name === 'OpenShift';
  const { version, source } = platform.kubernetes;
  const known = source === 'default' ? undefined : kubernetesMinor(version);
  const from = isOpenShift ? (minorOf(platform.version) ?? (known && known - KUBERNETES_AHEAD)) : known;
  if (wanted === undefined) return { from, to: from === undefined ? undefined : from + 1, isMinor: true };
  const to = /^v?\d+\.\d+(\.\w[\w.+-]*)?$/.test(wanted) ? (isOpenShift ? minorOf : kubernetesMinor)(wanted) : undefined;
  if (to === undefined)
    throw new InputError(
      `--to takes a release of ${platform.name} such as ${isOpenShift ? '4.19 or 4.18.9' : '1.34'}, not ${JSON.stringify(wanted)}`,
    );
  return { from, to, isMinor: to !== from };
}

/** Only OpenShift's control plane can go two minors in one window, from one even release to the next. */
function stepGates({ documents, world, platform }: Prepared, plan: UpgradePlan, { from, to }: Hop): Gate[] {
  if (from === undefined || to === undefined) return [];
  const version = clusterVersionIn(documents);
  const about = version ? aboutOf(version) : { ref: CLUSTER_REF, source: world.cluster.nodes[0]!.document.source };
  if (to < from)
    return [
      {
        about,
        message: 'The release is older than the present one, and there is no downgrade.',
        remedy: 'Give a later release with --to.',
      },
    ];
  const isEven = platform.name === 'OpenShift' && from % 2 === 0;
  const most = isEven && activePools(plan).every(({ controlPlane }) => controlPlane) ? 2 : 1;
  if (to - from <= most) return [];
  const also = isEven && to - from === 2 ? ', or pause every pool outside the control plane and update that twice' : '';
  return [
    {
      about,
      message: `The release is ${to - from} minors ahead, and a control plane moves one at a time.`,
      remedy: `Upgrade to each minor in turn${also}.`,
    },
  ];
}

function skewGates({ world, platform }: Prepared, { from, to, isMinor }: Hop): Gate[] {
  if (!isMinor || from === undefined || to === undefined) return [];
  const isOpenShift = platform.name === 'OpenShift';
  const next = Math.min(to, from + 1);
  const oldest = isOpenShift ? next + KUBERNETES_AHEAD - (next % 2 === 0 ? 2 : 1) : next - MOST_SKEW;
  const lags = ({ document }: Node): boolean =>
    (kubernetesMinor(document.object.status?.nodeInfo?.kubeletVersion) ?? Infinity) < oldest;
  const old = world.cluster.nodes.filter(lags);
  const nodes = old.map(({ name }) => name);
  return old.slice(0, 1).map(({ document }) => ({
    about: aboutOf(document),
    nodes,
    message: `The next control plane needs kubelets of 1.${oldest} or later, and that of ${listOf(nodes)} is older.`,
    remedy: `Update those nodes to the present release first${isOpenShift ? ', with spec.paused: false on their MachineConfigPool' : ''}.`,
  }));
}

export interface Gates {
  gates: Gate[];
  notModelled: NotModelled[];
  /** How many times the control plane is updated. */
  hops: number;
}

export function gatesOf(
  prepared: Prepared,
  plan: UpgradePlan,
  { to, pools }: { to?: string; pools?: readonly string[] },
): Gates {
  const { documents, world } = prepared;
  const hop = hopOf(prepared, to);
  const gates = [...stepGates(prepared, plan, hop), ...openShiftGates(documents, hop), ...skewGates(prepared, hop)];
  const reason = 'the upgrade is taken to go to the next minor release; --to names another, such as a patch';
  return {
    gates: [...gates, ...(pools?.length ? [] : poollessNodes(documents, world.cluster.nodes))],
    notModelled: to === undefined && gates.length > 0 ? [{ object: CLUSTER_REF, reason }] : [],
    hops: Math.max(1, (hop.to ?? 0) - (hop.from ?? Infinity)),
  };
}
