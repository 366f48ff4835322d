// Turns the Placements in the input into patches on workloads and nodes.
import { groupBy, memo, unique } from '../model/collections.ts';
import { controllerOf, type Document, type Documents, type ObjectRef, refKey, refOf } from '../model/document.ts';
import type { NodeObject, PodObject, PodSpec, Taint } from '../model/objects.ts';
import type { Patch } from '../model/patch.ts';
import { formatSelector, selectsNode } from '../model/selector.ts';
import { barringTaints, tolerates, tolerationFor } from '../model/taints.ts';
import { listOf } from '../model/words.ts';
import { KUBERNETES_WORKLOADS, type WorkloadKinds } from '../model/workload-kinds.ts';
import { conflictsAmong } from './conflicts.ts';
import { type Confinement, confinementOf, describeConfinement } from './daemon-sets.ts';
import { Draft } from './draft.ts';
import { SHARED_POOL } from './hosted-profile.ts';
import type { Placement } from './placement.ts';
import { exclusiveTaint, isExclusiveTaint, isLasting, type PlacementPool, poolsIn } from './pool.ts';
import { Scaler } from './replicas.ts';
import { spread } from './spread.ts';
import { type Remarks, steer } from './steer.ts';
import { isImmutable, type Owner, type Target, targetsIn } from './target.ts';

export interface PolicyOptions {
  /** `PerNode` also counts cordoned nodes, so that a drain does not change the count. */
  countCordoned?: boolean;
}

/** The changes that one Placement makes, and its errors and warnings. */
export interface PlacementResult {
  placement: Document<Placement>;
  name: string;
  /** The names of the nodes that it selects. */
  nodes: string[];
  /** What it selects. An owner, such as an IngressController, stands in for its workloads. */
  workloads: ObjectRef[];
  /** One for each object that must change, Nodes last so that tolerations go on before taints. */
  patches: Patch[];
  /** Why it cannot be applied, such as a contradiction. With any, there are no patches. */
  errors: string[];
  /** The parts of it that have no effect. */
  warnings: string[];
  /** The DaemonSets that it keeps off some nodes. */
  confined: Confinement[];
}

const TAINTS = ['spec', 'taints'];

function selectTargets(
  documents: Documents,
  pools: PlacementPool[],
  owners: readonly Owner[],
  kinds: WorkloadKinds,
): Map<PlacementPool, Set<Target>> {
  const namespaces = new Set(pools.flatMap(({ spec }) => spec.workloads.namespaces));
  const ownersIn = groupBy(owners, ({ namespace }) => namespace);
  const own = documents.all.flatMap((document) => {
    const { namespace = '' } = document.object.metadata;
    if (!namespaces.has(namespace) || ownersIn.get(namespace)?.some(({ owns }) => owns(document))) return [];
    return targetsIn(document, kinds);
  });
  const targetsOf = groupBy(own, ({ namespace }) => namespace);
  return new Map(
    pools.map((pool) => {
      const candidates = [...owners, ...pool.spec.workloads.namespaces.flatMap((name) => targetsOf.get(name) ?? [])];
      return [pool, new Set(candidates.filter(({ isSelectedBy }) => isSelectedBy(pool.spec)))];
    }),
  );
}

/** Whether only the pool's own taint keeps the pod off some node of the pool. */
function isExcludedByTaint(spec: PodSpec, { name, nodes }: PlacementPool): boolean {
  if (tolerates(spec.tolerations, exclusiveTaint(name))) return false;
  return (
    nodes.length === 0 ||
    nodes.some(({ object: { metadata, spec: node } }) => {
      const others = node?.taints?.filter((taint) => isLasting(taint) && !isExclusiveTaint(taint)) ?? [];
      const labelled = { name: metadata.name, labels: metadata.labels ?? {} };
      return selectsNode(spec, labelled) && barringTaints(spec.tolerations, others).length === 0;
    })
  );
}

/** The DaemonSets that do not tolerate the pool's taint, and that the input shows only through their pods. */
function daemonSetsSeenAsPods(documents: Documents, { name, nodes }: PlacementPool): string[] {
  const members = new Set<string | undefined>(nodes.map(({ object }) => object.metadata.name));
  const known = new Set(documents.of('DaemonSet', 'apps').map(({ object }) => refKey(refOf(object))));
  const daemonSets = documents.of<PodObject>('Pod').flatMap(({ object }) => {
    const owner = members.has(object.spec?.nodeName) ? controllerOf(object) : undefined;
    if (owner?.kind !== 'DaemonSet' || tolerates(object.spec?.tolerations, exclusiveTaint(name))) return [];
    return refKey({ ...refOf(object), kind: owner.kind, name: owner.name });
  });
  return unique(daemonSets).filter((daemonSet) => !known.has(daemonSet));
}

/** One pass over the Placements that can be applied. Each sees the edits of those before it. */
class Pass {
  readonly confined: Confinement[] = [];
  readonly #documents: Documents;
  readonly #results: Map<PlacementPool, PlacementResult>;
  readonly #drafts = new Map<Document, Draft>();
  readonly #patches = new Map<PlacementPool, Map<Document, Patch>>();

  constructor(documents: Documents, results: Map<PlacementPool, PlacementResult>) {
    this.#documents = documents;
    this.#results = results;
  }

  run(selected: [PlacementPool, Target[]][], options: PolicyOptions): void {
    const pools = selected.map(([pool]) => pool);
    const current = (node: Document): NodeObject => (this.#drafts.get(node) ?? node).object as NodeObject;
    const scaler = new Scaler(this.#documents, current, options.countCordoned ?? false);
    const forEachTarget = (step: typeof steer): void => {
      for (const [pool, targets] of selected) {
        for (const target of targets) {
          this.#edit(pool, target.document, (draft) => step(draft, target, pool, this.#remarks(pool)));
        }
      }
    };
    const nodes = this.#documents.of<NodeObject>('Node').map(({ object }) => object);
    forEachTarget((draft, target, pool, remarks) => {
      const before = draft.object;
      steer(draft, target, pool, remarks);
      const confinement = confinementOf(target, pool, { before, after: draft.object }, nodes);
      if (confinement) this.confined.push(confinement);
    });
    forEachTarget(spread);
    for (const pool of pools) if (pool.spec.exclusive) this.#keepDaemonSets(pool);
    for (const pool of pools) this.#untaint(pool);
    for (const pool of pools) if (pool.spec.exclusive) this.#taint(pool);
    for (const [pool, targets] of selected) {
      if (!pool.addsSharedLabel || targets.every(({ workloadOf }) => workloadOf)) continue;
      for (const node of pool.nodes)
        this.#edit(pool, node, (draft) => draft.set(['metadata', 'labels', SHARED_POOL], 'true'));
    }
    forEachTarget(scaler.scale.bind(scaler));
  }

  patchesOf(pool: PlacementPool): Patch[] {
    const isNode = ({ document }: Patch): number => Number(document.object.kind === 'Node');
    return [...(this.#patches.get(pool)?.values() ?? [])].sort((a, b) => isNode(a) - isNode(b));
  }

  #remarks(pool: PlacementPool): Remarks {
    const { warnings, errors } = this.#results.get(pool)!;
    return {
      warn: (message) => warnings.push(message),
      refuse: (message) => errors.push(`Placement ${pool.name} ${message}`),
    };
  }

  #edit(pool: PlacementPool, document: Document, change: (draft: Draft) => void): void {
    const draft = memo(this.#drafts, document, () => new Draft(document.object));
    change(draft);
    const edits = draft.take();
    if (edits.length === 0) return;
    const patches = memo(this.#patches, pool, () => new Map());
    memo(patches, document, () => ({ document, edits: [] })).edits.push(...edits);
  }

  /** Gives a toleration to each DaemonSet that runs on the pool's nodes now, so that it keeps running there. */
  #keepDaemonSets(pool: PlacementPool): void {
    const excluded = daemonSetsSeenAsPods(this.#documents, pool);
    for (const document of this.#documents.of('DaemonSet', 'apps')) {
      this.#edit(pool, document, (draft) => {
        const { template, paths, ref } = KUBERNETES_WORKLOADS.workloadsIn(draft.object)[0]!;
        if (!isExcludedByTaint(template.spec ?? {}, pool)) return;
        if (controllerOf(draft.object) || ref.namespace.startsWith('openshift-')) {
          if (pool.nodes.length > 0) excluded.push(refKey(ref));
        } else draft.tolerate([...paths.podSpec, 'tolerations'], [tolerationFor(exclusiveTaint(pool.name))]);
      });
    }
    if (excluded.length === 0) return;
    this.#remarks(pool).warn(
      `its taint would keep ${listOf(excluded, 10)} off the pool; what an operator owns, or the input lacks, ` +
        `must be given a toleration for ${exclusiveTaint(pool.name).key} at its source`,
    );
  }

  /** Takes the taint off nodes that have left the pool. */
  #untaint(pool: PlacementPool): void {
    const members = new Set(pool.spec.exclusive ? pool.nodes : []);
    for (const node of this.#documents.of<NodeObject>('Node')) {
      const at =
        node.object.spec?.taints?.findIndex((taint) => isExclusiveTaint(taint) && taint.value === pool.name) ?? -1;
      if (at >= 0 && !members.has(node)) this.#edit(pool, node, (draft) => draft.set([...TAINTS, at], undefined));
    }
  }

  #taint(pool: PlacementPool): void {
    for (const node of pool.nodes) {
      this.#edit(pool, node, (draft) => {
        const holder = draft.list<Taint>(TAINTS).find(isExclusiveTaint)?.value ?? pool.name;
        if (holder === pool.name) return draft.add(TAINTS, exclusiveTaint(pool.name));
        this.#remarks(pool).refuse(
          `wants ${refKey(refOf(node.object))}, which still has the taint of Placement ${holder}`,
        );
      });
    }
  }
}

function initialResult(documents: Documents, pool: PlacementPool, targets: Target[]): PlacementResult {
  const { placement, name, spec } = pool;
  const warnings: string[] = [];
  if (targets.length === 0) warnings.push(`it selects no workload in ${listOf(spec.workloads.namespaces)}`);
  if (pool.selector && pool.nodes.length === 0 && documents.of('Node').length > 0) {
    warnings.push(`no node has ${formatSelector(pool.selector)}`);
  }
  const immutable = targets.filter(({ document }) => isImmutable(document)).map(({ ref }) => refKey(ref));
  if (immutable.length > 0)
    warnings.push(`an existing Pod or Job cannot be changed, which leaves out ${listOf(immutable)}`);
  const nodes = pool.nodes.map(({ object }) => object.metadata.name);
  const workloads = targets.map(({ ref }) => ref);
  return { placement, name, nodes, workloads, patches: [], errors: [], warnings, confined: [] };
}

/** What each Placement changes, in order of name. Applying the patches and asking again gives none. */
export function resolvePlacements(
  documents: Documents,
  owners: readonly Owner[],
  kinds: WorkloadKinds,
  options: PolicyOptions = {},
): PlacementResult[] {
  const pools = poolsIn(documents);
  if (pools.length === 0) return [];
  const selected = selectTargets(documents, pools, owners, kinds);
  const results = new Map(pools.map((pool) => [pool, initialResult(documents, pool, [...selected.get(pool)!])]));
  for (const { pools: pair, message } of conflictsAmong(selected)) {
    for (const pool of pair) results.get(pool)!.errors.push(message);
  }
  const isValid = (pool: PlacementPool): boolean => results.get(pool)!.errors.length === 0;
  // Some errors appear only while editing. The pass is then repeated without that Placement, to discard its edits.
  for (;;) {
    const valid = pools.filter(isValid);
    const pass = new Pass(documents, results);
    const editable = (pool: PlacementPool): Target[] =>
      [...selected.get(pool)!].filter(({ document }) => !isImmutable(document));
    pass.run(
      valid.map((pool) => [pool, editable(pool)]),
      options,
    );
    if (!valid.every(isValid)) continue;
    return [...results].map(([pool, result]) => {
      const confined = pass.confined.filter(({ placement }) => placement === pool.name);
      return { ...result, patches: pass.patchesOf(pool), warnings: unique(result.warnings), confined };
    });
  }
}

/** All that a user should know of a Placement that can be applied. */
export function remarksOn({ warnings, confined }: Pick<PlacementResult, 'warnings' | 'confined'>): string[] {
  return [...confined.map((each) => `it ${describeConfinement(each)}`), ...warnings];
}
