// Adds copies of nodes to a cluster, and leaves its pods where they run.
import { cloneNode } from '../model/clone-node.ts';
import type { Document, Input } from '../model/document.ts';
import { allocatableOf } from '../model/node.ts';
import type { Node } from '../model/node.ts';
import { BETA_ZONE, ZONE } from '../model/objects.ts';
import { amountOf } from '../model/quantity.ts';
import { withShape } from '../platforms/shape.ts';
import type { Options } from '../prepare/prepare.ts';

export interface NodeCopies {
  /** The nodes to copy, used in rotation. */
  like: readonly Node[];
  /** Puts each copy in a new zone of its own. */
  newZones?: boolean;
  /** Added to each copy's allocatable. */
  room?: ReadonlyMap<string, number>;
}

function copyOf({ like, newZones, room }: NodeCopies, at: number): Document {
  const { document, labels } = like[at % like.length]!;
  const zone = `added-zone-${at + 1}`;
  const zones = newZones ? { [ZONE]: zone, ...(labels[BETA_ZONE] && { [BETA_ZONE]: zone }) } : {};
  const clone = cloneNode(document.object, `added-node-${at + 1}`, zones);
  const allocatable = { ...allocatableOf(document.object) };
  for (const [resource, amount] of room ?? []) {
    const total = amountOf(resource, allocatable[resource]) + amount;
    allocatable[resource] = resource === 'cpu' ? `${total}m` : total;
  }
  return { ...document, object: { ...clone, status: { ...clone.status, allocatable } }, previous: undefined };
}

export function withNodesAdded(input: Input, options: Options, copies: NodeCopies, count: number): Input {
  // `--topology` generates nodes only for an input that has none, so it is expanded before any are added.
  const { documents } = withShape(input.documents, options);
  return { ...input, documents: [...documents, ...Array.from({ length: count }, (_, at) => copyOf(copies, at))] };
}
