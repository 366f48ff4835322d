import { amountOf, formatAmount } from '../../model/quantity.ts';
import { count, listOf } from '../../model/words.ts';
import { isBefore } from '../openshift/config.ts';
import { countsOf, DUAL_REPLICA } from './derive.ts';
import { minimumSize } from './sizes.ts';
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

/** The platforms that take an arbiter, or fencing. */
export const ARBITER_PROVIDERS = ['BareMetal', 'None', 'External'];

const HEARTBEAT_MS: Record<EtcdProfile, number> = { Standard: 100, Slower: 500 };
const ADVISED_MS = { roundTrip: 50, disk: 20 };

/** The installer's rules on counts, for a design that has no install-config to say them of. */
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
    const least = minimumSize(roleOf(pool), counts);
    // A single node has made do with 4 since 4.22.
    const cpu = isBefore(version, 22) ? least.cpu : Math.min(least.cpu, 4);
    const needs: [keyof Pool & ('cpu' | 'memory' | 'disk'), string, number, string][] = [
      ['cpu', 'cpu', cpu * 1000, `${cpu} CPUs`],
      ['memory', 'memory', least.memory * 1e9, `${least.memory} GB of memory`],
      ['disk', 'storage', least.disk * 1e9, `${least.disk} GB of disk`],
    ];
    const lacking = needs.flatMap(([field, resource, wanted, words]) => {
      const has = amountOf(resource, pool[field]);
      return pool[field] !== undefined && has < wanted ? `${words} (it has ${formatAmount(resource, has)})` : [];
    });
    if (lacking.length > 0)
      yield fault(`Pool ${pool.name} is below the minimum of ${listOf(lacking)}.`, 'Use larger machines.');
  }
}

/** Any member can lead, an arbiter too, and a leader must reach the disk and its peers within one heartbeat. */
export function* latencyFaults({ object: { spec } }: Design, chosen: EtcdProfile | undefined): Generator<Fault> {
  const profile =
    chosen ?? spec.etcdProfile ?? (/^(Azure|IBMCloud)$/.test(spec.provider ?? '') ? 'Slower' : 'Standard');
  const heartbeat = HEARTBEAT_MS[profile];
  for (const pool of spec.pools) {
    const role = roleOf(pool);
    if ((role !== 'ControlPlane' && role !== 'Arbiter') || countOf(pool) === 0) continue;
    const { roundTripMs = 0, diskLatencyMs = 0 } = pool;
    const total = roundTripMs + diskLatencyMs;
    const has = `Pool ${pool.name} has a round trip of ${roundTripMs} ms and a disk latency of ${diskLatencyMs} ms`;
    const remedy =
      total < HEARTBEAT_MS.Slower
        ? "Set the Etcd object's controlPlaneHardwareSpeed, or the Topology's etcdProfile, to Slower; or use a faster link and disk."
        : `Bring the two together under ${HEARTBEAT_MS.Slower} ms: no etcd profile allows more.`;
    if (total >= heartbeat) {
      const why = role === 'Arbiter' ? ' The arbiter can become the leader, so its latency counts.' : '';
      yield fault(`${has}, too slow for the ${heartbeat} ms heartbeat of etcd's ${profile} profile.${why}`, remedy);
    } else if (profile === 'Standard' && (roundTripMs > ADVISED_MS.roundTrip || diskLatencyMs > ADVISED_MS.disk)) {
      const advice = `etcd's Standard profile is meant for at most ${ADVISED_MS.roundTrip} and ${ADVISED_MS.disk} ms`;
      yield fault(`${has}; ${advice}.`, remedy, 'warning');
    }
  }
}
