// How each platform upgrades a node group, from its documentation, and how a NodeGroup or a flag changes that.
import { unique } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import type { IntOrPercent } from '../../model/objects.ts';
import { scaled } from '../../model/quantity.ts';
import { duration } from '../../model/words.ts';
import { IN_PLACE, type Procedure } from '../upgrade-plan.ts';
import type { GroupManager, UpgradeSettings } from './group.ts';

type Defaults = Partial<Omit<Procedure, 'maxSurge'>> & {
  strategy: NonNullable<UpgradeSettings['strategy']>;
  maxSurge?: (nodes: readonly Node[], maxUnavailable: number) => number;
  maxUnavailable?: IntOrPercent;
};

const MINUTE = 60;
const REPLACED: Defaults = { strategy: 'Surge', oldNodes: 'deleted', surgeNodes: 'stay', order: 'fixed' };
const MACHINES: Defaults = { ...REPLACED, marks: 'soft-taint' };

const DEFAULTS: Record<GroupManager, Defaults> = {
  EKS: {
    ...REPLACED,
    maxSurge: (nodes, maxUnavailable) => Math.max(maxUnavailable, 2 * unique(nodes.map(({ zone }) => zone)).length),
    maxUnavailable: 1,
    surgeNodes: 'removed',
    surgeWidens: false,
    marks: 'cordon',
    order: 'any',
    drainSeconds: 15 * MINUTE,
    soakSeconds: { batch: MINUTE, pool: 0 },
  },
  GKE: { ...REPLACED, order: 'by-zone', drainSeconds: 60 * MINUTE, forces: true },
  AKS: {
    strategy: 'Surge',
    oldNodes: 'reboot',
    surgeNodes: 'removed',
    anyZone: true,
    order: 'any',
    drainSeconds: 30 * MINUTE,
  },
  Karpenter: { ...REPLACED, maxSurge: () => 0, maxUnavailable: '10%', onDemand: true, order: 'any' },
  kOps: { ...MACHINES, drainSeconds: 15 * MINUTE },
  'Cluster API': MACHINES,
  HyperShift: MACHINES,
  OpenShift: { strategy: 'InPlace' },
};

function blueGreen(manager: GroupManager | undefined): Defaults {
  const isAks = manager === 'AKS';
  return {
    strategy: 'BlueGreen',
    oldNodes: 'deleted-last',
    surgeNodes: 'stay',
    surgeWidens: false,
    marks: 'cordon',
    order: 'any',
    maxSurge: ({ length }) => length,
    maxUnavailable: isAks ? '10%' : 1,
    soakSeconds: { batch: isAks ? 15 * MINUTE : 0, pool: 60 * MINUTE },
  };
}

function defaultsFor(manager: GroupManager | undefined, { strategy, maxSurge }: UpgradeSettings): Defaults {
  const own = manager ? DEFAULTS[manager] : DEFAULTS.OpenShift;
  const wanted = strategy ?? (maxSurge ? 'Surge' : own.strategy);
  if (wanted === own.strategy) return own;
  const { drainSeconds, forces } = own;
  const other = { InPlace: DEFAULTS.OpenShift, Surge: REPLACED, BlueGreen: blueGreen(manager) }[wanted];
  return { ...other, drainSeconds, forces };
}

/** A surge rounds up, and an unavailable share down, except for Karpenter's budgets. One node can always go. */
function limitsOf(defaults: Defaults, stated: UpgradeSettings, nodes: readonly Node[]): [number, number] {
  const { strategy, onDemand, surgeWidens = true } = defaults;
  const written = stated.maxUnavailable ?? defaults.maxUnavailable ?? 0;
  const unavailable = scaled(written, nodes.length, onDemand ? 'up' : 'down');
  const usual = defaults.maxSurge?.(nodes, unavailable) ?? Number(strategy === 'Surge');
  const isSet = strategy === 'Surge' && !onDemand && stated.maxSurge !== undefined;
  const surge = isSet ? Math.min(nodes.length, scaled(stated.maxSurge!, nodes.length, 'up')) : usual;
  return [surge, surge > 0 && surgeWidens ? unavailable : Math.max(1, unavailable)];
}

export function procedureOf(
  manager: GroupManager | undefined,
  stated: UpgradeSettings,
  nodes: readonly Node[],
): { procedure: Procedure; maxUnavailable: number } {
  const defaults = defaultsFor(manager, stated);
  const { strategy: _strategy, maxSurge: _surge, maxUnavailable: _unavailable, ...rest } = defaults;
  const [maxSurge, maxUnavailable] = limitsOf(defaults, stated, nodes);
  const drainSeconds = stated.drainSeconds ?? rest.drainSeconds;
  const forces = stated.onTimeout ? stated.onTimeout === 'Force' : rest.forces;
  return { procedure: { ...IN_PLACE, ...rest, manager, maxSurge, drainSeconds, forces }, maxUnavailable };
}

export function upgradeStrategyOf({ oldNodes, maxSurge }: Procedure): NonNullable<UpgradeSettings['strategy']> {
  if (oldNodes === 'deleted-last') return 'BlueGreen';
  return oldNodes === 'reboot' && maxSurge === 0 ? 'InPlace' : 'Surge';
}

export function describeTimeout({ drainSeconds, forces }: Procedure): string {
  const after = drainSeconds === undefined ? '' : ` after ${duration(drainSeconds)}`;
  return forces ? `is forced${after}` : after ? `fails${after}` : 'waits';
}
