// Does what operators would do about their resources, apart from making pods: it keeps their PodDisruptionBudgets.
import { groupBy } from '../../model/collections.ts';
import { type Document, Documents, groupOf, isExported, qualifiedName, refKey, refOf } from '../../model/document.ts';
import type { KubeObject, PdbSpec, PodObject } from '../../model/objects.ts';
import { identityOf, isRunningPod } from '../../model/overlay.ts';
import { sameValue } from '../../model/patch.ts';
import { listOf } from '../../model/words.ts';
import type { Expansion } from '../platform.ts';
import { operatorKindsIn } from './index.ts';
import { type Budget, kindOfOperator, type OperatorKind } from './operator-kind.ts';
import { liftedAsDeclared, operatedBudgets, operatedWorkloads } from './read.ts';

type PdbDocument = Document<KubeObject<PdbSpec>>;

/** As `kubectl get` takes it. */
export function resourceName(kind: OperatorKind): string {
  return `${kindOfOperator(kind).plural}.${kind.group}`;
}

function impliedResources(
  kind: OperatorKind,
  documents: Documents,
  running: readonly Document<PodObject>[],
): Document[] {
  const present = new Set(documents.of(kind.kind, kind.group).map(({ object }) => identityOf(object)));
  return (kind.impliedBy?.(running.map(({ object }) => object)) ?? [])
    .filter((object) => !present.has(identityOf(object)))
    .map((object) => {
      const near = running.filter((pod) => pod.object.metadata.namespace === object.metadata.namespace);
      const { source } =
        near.find((pod) => pod.object.metadata.name.includes(object.metadata.name)) ?? near[0] ?? running[0]!;
      return { object, source, generated: true, implied: true };
    });
}

function missingResources(kind: OperatorKind, implied: readonly Document[]): string {
  const names = listOf(
    implied.map(({ object }) => qualifiedName(object.metadata)),
    2,
  );
  return `The input lacks the ${kind.kind} ${implied.length > 1 ? 'objects ' : ''}${names}. The pods are checked as they run now, so replica counts are guessed and rollouts are not checked. Collect them: kubectl get ${resourceName(kind)} -A -o json > ${kindOfOperator(kind).plural}.json`;
}

function isOwnedBy({ metadata }: KubeObject, owner: KubeObject): boolean {
  return (metadata.ownerReferences ?? []).some(
    (each) => each.kind === owner.kind && each.name === owner.metadata.name && groupOf(each) === groupOf(owner),
  );
}

function toPdb(
  { name, spec, remedy, ...rest }: Budget,
  resource: Document,
  present: PdbDocument | undefined,
): Document {
  const { apiVersion, kind, metadata } = resource.object;
  const fallback = `Add a replica or change the disruption settings in ${refKey(refOf(resource.object))}, as its operator would undo an edit of the PodDisruptionBudget.`;
  const operator = { ...rest, remedy: remedy ?? fallback };
  if (present) return { ...present, object: { ...present.object, spec }, operator };
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, controller: true }];
  const object = {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name, namespace: metadata.namespace, ownerReferences },
    spec,
  };
  return { object, source: resource.source, generated: true, operator };
}

/** The resource's PodDisruptionBudgets in the input, and those that take their place. */
function budgetsOf(
  kind: OperatorKind,
  resource: Document,
  documents: Documents,
  { neighbours, dumps }: { neighbours: readonly PdbDocument[]; dumps: ReadonlySet<string> },
): { removed: Document[]; added: Document[] } {
  const { object, previous, implied, source } = resource;
  const context = { object, documents };
  const wanted = operatedBudgets(kind, context);
  const before = previous ? operatedBudgets(kind, { object: previous, documents }) : wanted;
  const named = (name: string): Budget | undefined => [...wanted, ...before].find((each) => each.name === name);
  const present = neighbours.filter(
    ({ object: pdb }) => isOwnedBy(pdb, object) || named(pdb.metadata.name) || kind.ownsBudget?.(pdb, context),
  );
  const specs = (budgets: Budget[]): unknown => budgets.map(({ name, spec }) => [name, spec]);
  const isNew = previous ? !sameValue(specs(before), specs(wanted)) : !isExported(object) && !dumps.has(source.file);
  const asTheyAre =
    implied || (present.length > 0 && (!isNew || wanted.length + before.length + Number(Boolean(kind.budgets)) === 0));
  const budgets = asTheyAre
    ? present.map(({ object: { metadata, spec = {} } }) => ({ ...named(metadata.name), name: metadata.name, spec }))
    : wanted;
  const acting =
    kind.duringDrain?.(budgets, { ...context, workloads: operatedWorkloads(kind, context) }) ??
    liftedAsDeclared(kind, budgets, context);
  const presentAs = ({ name }: Budget): PdbDocument | undefined =>
    present.find((each) => each.object.metadata.name === name);
  return { removed: present, added: acting.map((budget) => toPdb(budget, resource, presentAs(budget))) };
}

function withReconciled(documents: Documents, kinds: readonly OperatorKind[]): Documents {
  const made = kinds.flatMap(({ kind, group, reconcile }) =>
    reconcile ? documents.of(kind, group).flatMap((resource) => reconcile(resource, documents)) : [],
  );
  if (made.length === 0) return documents;
  return new Documents([
    ...new Map([...documents.all, ...made].map((each) => [identityOf(each.object), each])).values(),
  ]);
}

export function withOperators(given: Document[]): Expansion {
  const read = new Documents(given);
  const kinds = operatorKindsIn(read);
  const input = withReconciled(read, kinds);
  const running = input.of<PodObject>('Pod').filter(isRunningPod);
  const implied = kinds.map((kind) => impliedResources(kind, input, running));
  const documents = implied.flat().length > 0 ? new Documents([...input.all, ...implied.flat()]) : input;
  const dumps = new Set(running.map(({ source }) => source.file));
  const pdbs = groupBy(
    documents.of<KubeObject<PdbSpec>>('PodDisruptionBudget', 'policy'),
    ({ object }) => object.metadata.namespace,
  );
  const steps = kinds
    .filter((kind) => !kind.ignore || kind.budgets || kind.duringDrain)
    .flatMap((kind) =>
      documents.of(kind.kind, kind.group).map((resource) => {
        const neighbours = pdbs.get(resource.object.metadata.namespace) ?? [];
        return budgetsOf(kind, resource, documents, { neighbours, dumps });
      }),
    );
  const removed = new Set(steps.flatMap((step) => step.removed));
  const added = new Map(steps.flatMap((step) => step.added).map((each) => [identityOf(each.object), each]));
  return {
    documents: [...documents.all.filter((each) => !removed.has(each)), ...added.values()],
    gaps: kinds.flatMap(
      (kind, at) => kind.gaps?.(documents) ?? (implied[at]!.length > 0 ? missingResources(kind, implied[at]!) : []),
    ),
    notModelled: [],
  };
}
