// Checks a Topology against OpenShift's requirements for node counts, machine sizes and etcd latency.
import { amountOf, formatAmount } from '../../model/quantity.ts';
import { count, listOf } from '../../model/words.ts';
import { isBefore } from '../openshift/config.ts';
import { countsOf, DUAL_REPLICA } from './derive.ts';
import { supportedSize } from './sizes.ts';
import { countOf, roleOf } from './topology.ts';
import type { Design, EtcdProfile, Pool } from './topology.ts';

/** Something wrong with a cluster's shape. */
export interface Fault {
  message: string;
  remedy: string;
  severity: 'error' | 'warning';
}

export function fault(message: string, remedy: string, severity: Fault['severity'] = 'error'): Fault {
  return { message, remedy, severity };
}

/** The platforms that support an arbiter or fencing. */
export const ARBITER_PROVIDERS = ['BareMetal', 'None', 'External'];

const HEARTBEAT_MS: Record<EtcdProfile, number> = { Standard: 100, Slower: 500 };
const ADVISED_MS = { roundTrip: 50, disk: 20 };

/** The installer's rules on node counts, for a Topology that does not come from an install-config. */
export function* countFaults({ object: { spec, status } }: Design): Generator<Fault> {
  const { masters, arbiters } = countsOf(spec.pools);
  if (arbiters > 0 && masters < 2)
    yield fault(
      `An arbiter needs at least 2 control-plane nodes, not ${masters}.`,
      'Add a control-plane node, or remove the arbiter.',
    );
  if (spec.platform !== 'OpenShift') return;
  if ((arbiters > 0 || status.fenced) && !ARBITER_PROVIDERS.includes(spec.provider ?? 'None'))
    yield fault(
      `${arbiters > 0 ? 'An arbiter' : 'Fencing'} is not supported on ${spec.provider}.`,
      'Use the provider BareMetal, None or External, or three control-plane nodes.',
    );
}

/** What OpenShift does not support, or did not yet in the given release. */
export function* supportFaults({ object: { spec, status } }: Design, version: string | undefined): Generator<Fault> {
  const { masters, arbiters, workers } = countsOf(spec.pools);
  const features: [boolean, string, number][] = [
    [masters > 3, 'More than three control-plane nodes need', 18],
    [arbiters > 0, 'An arbiter needs', 19],
    [status.fenced, 'Two nodes with fencing need', 20],
  ];
  for (const [used, subject, minor] of features) {
    if (used && isBefore(version, minor))
      yield fault(`${subject} OpenShift 4.${minor}, and this is ${version}.`, 'Install a later release.');
  }
  if (status.controlPlaneTopology === DUAL_REPLICA && status.fenced && workers > 0)
    yield fault(
      `Two nodes with fencing support no workers, and this has ${count(workers, 'worker')}.`,
      'Remove the workers, or use an arbiter.',
      'warning',
    );
}

/** The documentation's gigabytes are read as 10^9 bytes, so that both `16G` and `16Gi` pass. */
export function* sizeFaults({ object: { spec } }: Design, version: string | undefined): Generator<Fault> {
  const counts = countsOf(spec.pools);
  for (const pool of spec.pools.filter((each) => countOf(each) > 0)) {
    const minimum = supportedSize(roleOf(pool), counts, version);
    const { cpu } = minimum;
    const needs: [keyof Pool & ('cpu' | 'memory' | 'disk'), string, number, string][] = [
      ['cpu', 'cpu', cpu * 1000, `${cpu} CPUs`],
      ['memory', 'memory', minimum.memory * 1e9, `${minimum.memory} GB of memory`],
      ['disk', 'storage', minimum.disk * 1e9, `${minimum.disk} GB of disk`],
    ];
    const lacking = needs.flatMap(([field, resource, wanted, words]) => {
      const has = amountOf(resource, pool[field]);
      return pool[field] !== undefined && has < wanted ? `${words} (it has ${formatAmount(resource, has)})` : [];
    });
    if (lacking.length > 0)
      yield fault(`Pool ${pool.name} is below the minimum of ${listOf(lacking)}.`, 'Use larger machines.');
  }
}

function latencyFault(pool: Pool, profile: EtcdProfile): Fault | undefined {
  const { roundTripMs = 0, diskLatencyMs = 0 } = pool;
  const heartbeat = HEARTBEAT_MS[profile];
  const total = roundTripMs + diskLatencyMs;
  const has = `Pool ${pool.name} has a round trip of ${roundTripMs} ms and a disk latency of ${diskLatencyMs} ms`;
  const remedy =
    total < HEARTBEAT_MS.Slower
      ? "Set the Etcd object's controlPlaneHardwareSpeed, or the Topology's etcdProfile, to Slower; or use a faster link and disk."
      : `Reduce the round trip plus the disk latency to under ${HEARTBEAT_MS.Slower} ms: no etcd profile allows more.`;
  if (total >= heartbeat) {
    const why = roleOf(pool) === 'Arbiter' ? ' The arbiter can become the leader, so its latency counts.' : '';
    return fault(`${has}, too slow for the ${heartbeat} ms heartbeat of etcd's ${profile} profile.${why}`, remedy);
  }
  const aboveAdvised = roundTripMs > ADVISED_MS.roundTrip || diskLatencyMs > ADVISED_MS.disk;
  if (profile !== 'Standard' || !aboveAdvised) return undefined;
  const advice = `etcd's Standard profile is meant for at most ${ADVISED_MS.roundTrip} and ${ADVISED_MS.disk} ms`;
  return fault(`${has}; ${advice}.`, remedy, 'warning');
}

/** Any etcd member can become the leader, which must reach its disk and its peers within one heartbeat. */
export function* latencyFaults({ object: { spec } }: Design, chosen: EtcdProfile | undefined): Generator<Fault> {
  const profile =
    chosen ?? spec.etcdProfile ?? (/^(Azure|IBMCloud)$/.test(spec.provider ?? '') ? 'Slower' : 'Standard');
  for (const pool of spec.pools) {
    const runsEtcd = ['ControlPlane', 'Arbiter'].includes(roleOf(pool)) && countOf(pool) > 0;
    const found = runsEtcd && latencyFault(pool, profile);
    if (found) yield found;
  }
}
