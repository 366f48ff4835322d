// The ResourceQuota admission plugin: whether there is room for a new pod, and which controllers wait for some.
import type { PodInit } from '../../model/cluster.ts';
import { qualifiedName } from '../../model/document.ts';
import type { Documents } from '../../model/document.ts';
import type { Template, Workload } from '../../model/pod.ts';
import { addCharges, exceededBy, NO_CHARGES, quotaAmount, quotaName } from '../../model/quota.ts';
import type { Charges, NamespaceQuotas, QuotaLimit } from '../../model/quota.ts';
import type { ClaimObject } from '../../model/storage.ts';
import { listOf } from '../../model/words.ts';
import type { Rejected } from '../hooks.ts';
import type { World } from '../world.ts';
import { countInput, REPLICA_SETS } from './quota-baseline.ts';

/** Words a refusal for lack of room, as things stand. Undefined if there is room. */
export function quotaRefusal(charges: Charges): Rejected | undefined {
  const exceeded = exceededBy(charges);
  const [first] = exceeded;
  if (!first) return undefined;
  const own = exceeded.filter(({ document }) => document === first.document);
  const figures = own.map((limit) => {
    const [wanted, used, hard] = [charges.get(limit)!, limit.used, limit.hard].map((each) => quotaAmount(limit, each));
    return `${wanted} more ${limit.name} (${used} of ${hard} used)`;
  });
  return {
    rejected: `${quotaName(first)} has no room for ${listOf(figures)}`,
    remedy: `Raise ${listOf(own.map(({ name }) => name))} in spec.hard of ${quotaName(first)}, or use less of it in the namespace.`,
    forRoom: own.every(({ name }) => name !== REPLICA_SETS),
  };
}

export class QuotaAdmission {
  /** The next pod of each workload whose controller will try again to create it. */
  readonly waiting = new Map<Workload, PodInit>();
  /** The limits that the objects which are yet to be applied take beyond `spec.hard`, each with the use that they come to. */
  overdrawn: [QuotaLimit, number][] = [];
  readonly #world: World;
  /** The claims that exist, by `namespace/name`. A StatefulSet creates the others before their pod. */
  readonly #claims = new Map<string, true>();
  #contested: ReadonlySet<NamespaceQuotas | undefined> | undefined;
  #turn: Workload | undefined;

  constructor(world: World) {
    this.#world = world;
  }

  /** Called once the input's pods are in. */
  start(documents: Documents): void {
    const { cluster } = this.#world;
    if (cluster.quotas.size === 0) return;
    for (const key of cluster.storage.claims.keys()) this.#claims.set(key, true);
    for (const { namespace, claims } of cluster.templates.all)
      for (const { name } of claims) this.#claims.set(`${namespace}/${name}`, true);
    const added = countInput(this.#world, documents, (claim) => this.#ofClaim(claim));
    this.overdrawn = [...added.keys()].filter(({ used, hard }) => used > hard).map((limit) => [limit, limit.used]);
  }

  /** What a new pod uses, with the claims that are created for it. */
  chargesOf(template: Template): Charges {
    const claims = this.#newClaims(template);
    if (claims.length === 0) return template.charges;
    const total = new Map(template.charges);
    for (const claim of claims) addCharges(total, this.#ofClaim(claim));
    return total;
  }

  hasRoomFor(template: Template): boolean {
    return exceededBy(this.chargesOf(template)).length === 0;
  }

  /** Why the workload's next pod is not created, if it waits for room. */
  refusalOf(workload: Workload): Rejected | undefined {
    const next = this.waiting.get(workload);
    return next && quotaRefusal(this.chargesOf(next.template));
  }

  waitingIn(quotas: NamespaceQuotas | undefined): PodInit[] {
    return this.waiting.size === 0
      ? []
      : [...this.waiting.values()].filter(({ template }) => template.quotas === quotas);
  }

  /** Whether the pod is created now. While any controller of the namespace waits for room, all of them race for it. */
  admit(init: PodInit): boolean {
    const { template } = init;
    const { workload, quotas } = template;
    const charges = quotas ? this.chargesOf(template) : NO_CHARGES;
    if (charges.size === 0) return true;
    const { journal } = this.#world.cluster;
    const races = this.#turn !== workload && (this.#contested?.has(quotas) || this.waitingIn(quotas).length > 0);
    this.#turn = undefined;
    if (races || exceededBy(charges).length > 0) {
      if (!this.waiting.has(workload)) journal.set(this.waiting, workload, init);
      return false;
    }
    for (const claim of this.#newClaims(template)) {
      journal.set(this.#claims, qualifiedName(claim.metadata), true);
      for (const [limit, amount] of this.#ofClaim(claim)) journal.assign(limit, 'used', limit.used + amount);
    }
    return true;
  }

  /** Lets a waiting workload win the race for one pod. `sync` is its controller's next attempt. */
  retry(workload: Workload, sync: (refused: PodInit) => void): void {
    const refused = this.waiting.get(workload)!;
    this.forget(workload);
    this.#turn = workload;
    sync(refused);
    this.#turn = undefined;
  }

  /** For a controller that is about to work out afresh which pods it lacks. */
  forget(workload: Workload): void {
    this.#world.cluster.journal.delete(this.waiting, workload);
  }

  /** Syncs controllers that start together. Where their quotas cannot take all the pods, none gets a head start. */
  together(workloads: readonly Workload[], sync: (workload: Workload) => void): void {
    const { quotas } = this.#world.cluster;
    const lacking = workloads.filter(
      ({ ref, pods, replicas, controller }) =>
        quotas.has(ref.namespace) && (controller.perNode || pods.size < replicas),
    );
    for (const workload of this.waiting.size > 0 ? workloads : []) this.forget(workload);
    if (lacking.length > 1) {
      this.#contested = this.#world.trial(() => {
        lacking.forEach(sync);
        return new Set([...this.waiting.values()].map(({ template }) => template.quotas));
      });
    }
    workloads.forEach(sync);
    this.#contested = undefined;
  }

  /** A Deployment's new revision needs a ReplicaSet of its own, and old ones are deleted only afterwards. */
  replicaSetRefusal(workload: Workload): Rejected | undefined {
    if (workload.controller.rollout !== 'replica-sets' || this.#world.revisions.of(workload).since === 0)
      return undefined;
    const limits = this.#world.cluster.quotas.get(workload.ref.namespace)?.limits ?? [];
    return quotaRefusal(new Map(limits.filter(({ name }) => name === REPLICA_SETS).map((limit) => [limit, 1])));
  }

  #newClaims({ claims, namespace, quotas }: Template): ClaimObject[] {
    if (!quotas || claims.length === 0) return [];
    const keys = claims.map(({ name }) => `${namespace}/${name}`).filter((key) => !this.#claims.has(key));
    return keys.flatMap((key) => this.#world.cluster.storage.claims.get(key) ?? []);
  }

  #ofClaim(claim: ClaimObject): Charges {
    const { metadata, spec } = claim;
    const { quotas, storage } = this.#world.cluster;
    const storageClassName = storage.classNameOf(claim);
    return quotas.get(metadata.namespace ?? '')?.ofClaim({ ...spec, storageClassName }) ?? NO_CHARGES;
  }
}
