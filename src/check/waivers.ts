import type { World } from '../control-plane/world.ts';
import { CLUSTER_REF, refKey, refOf } from '../model/document.ts';
import type { Documents, ObjectRef } from '../model/document.ts';
import type { Labels } from '../model/objects.ts';
import { labelOf } from '../model/selector.ts';
import type { Prepared } from '../prepare/prepare.ts';
import { RULES } from '../rules/index.ts';
import { findingKey } from './findings.ts';
import type { Finding } from './findings.ts';

const ALLOW_ANNOTATION = 'stowage.dev/allow';

export interface Waiver {
  rule: string;
  /** A field that is left out, or is `*`, matches any value. */
  object: Partial<ObjectRef>;
  reason: string;
}

export interface Waived {
  rule: string;
  object: ObjectRef;
  reason: string;
}

export function isRule(name: string): boolean {
  return RULES.some((rule) => rule.name === name);
}

/** The waivers that objects carry, by finding, and a notice for each line that waives nothing. */
function annotatedWaivers(documents: Documents, world: World): { reasons: Map<string, string>; notices: string[] } {
  const reasons = new Map<string, string>();
  const notices = new Set<string>();
  const read = (object: ObjectRef, annotations: Labels | undefined): void => {
    for (const line of labelOf(annotations, ALLOW_ANNOTATION)?.split('\n') ?? []) {
      const [, rule = '', reason = ''] = /^\s*([^:]*?)\s*(?::\s*(.*?))?\s*$/.exec(line) ?? [];
      if (isRule(rule) && reason) reasons.set(findingKey({ rule, object }), reason);
      else if (line.trim()) {
        const fault = isRule(rule) ? 'gives no reason' : 'names no rule';
        notices.add(
          `${refKey(object)}: a line of ${ALLOW_ANNOTATION} ${fault}, so it waives nothing; write "RULE: reason"`,
        );
      }
    }
  };
  for (const { object } of documents.all) {
    const { annotations } = object.metadata;
    if (!annotations || object.kind === 'Pod') continue;
    read(refOf(object), annotations);
    if (object.kind === 'Topology') read(CLUSTER_REF, annotations);
  }
  for (const { ref, document, spec } of world.cluster.workloads) {
    read(ref, document?.object.metadata.annotations);
    read(ref, spec?.template.metadata?.annotations);
  }
  return { reasons, notices: [...notices] };
}

function covers({ rule, object }: Waiver, finding: Pick<Finding, 'rule' | 'object'>): boolean {
  const fields = ['kind', 'namespace', 'name'] as const;
  return (
    rule === finding.rule && fields.every((field) => [undefined, '*', finding.object[field]].includes(object[field]))
  );
}

/** Gives the reason for which a rule is waived on an object, if it is. */
export function waiversIn(
  { documents, world }: Pick<Prepared, 'documents' | 'world'>,
  waivers: readonly Waiver[] = [],
): { reasonFor: (finding: Pick<Finding, 'rule' | 'object'>) => string | undefined; notices: string[] } {
  const { reasons, notices } = annotatedWaivers(documents, world);
  return {
    reasonFor: (finding) => reasons.get(findingKey(finding)) ?? waivers.find((each) => covers(each, finding))?.reason,
    notices,
  };
}

export function waive(
  prepared: Pick<Prepared, 'documents' | 'world'>,
  findings: readonly Finding[],
  waivers?: readonly Waiver[],
): { findings: Finding[]; waived: Waived[]; notices: string[] } {
  const { reasonFor, notices } = waiversIn(prepared, waivers);
  const result = { findings: [] as Finding[], waived: [] as Waived[], notices };
  for (const finding of findings) {
    const reason = reasonFor(finding);
    if (reason === undefined) result.findings.push(finding);
    else result.waived.push({ rule: finding.rule, object: finding.object, reason });
  }
  return result;
}
