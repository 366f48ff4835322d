// A remedy speaks of a pod's fields. A custom resource keeps them elsewhere, so its remedies name its own.
import { formatPath } from '../../model/errors.ts';
import { POD_PARTS, type PodPart } from '../../model/operated.ts';
import type { Workload } from '../../model/pod.ts';
import { listOf } from '../../model/words.ts';
import type { Violation } from './rule.ts';

const PART = new RegExp(`(?<![.\\w])(${POD_PARTS.join('|')})\\b`, 'g');

export function remedyInOwnFields({ about, remedy }: Pick<Violation, 'about' | 'remedy'>): string {
  const { spec } = about as Partial<Workload>;
  if (!spec?.operated) return remedy;
  const { parts, setIn } = spec.operated;
  const lacking = new Set<string>();
  const { rolling } = spec.paths;
  const named = remedy
    .replace('its rollingUpdate strategy', (words) => (rolling ? formatPath(rolling) : words))
    .replace(PART, (part: string) => {
      const path = parts[part as PodPart];
      if (!path && part !== 'resources' && part !== 'affinity') lacking.add(part);
      return path ? formatPath(path) : part;
    });
  const replicas = spec.paths.replicas && formatPath(spec.paths.replicas);
  const counts = replicas && /\b(replicas|members)\b/.test(remedy) && /\b(run|add)\b/i.test(remedy);
  return [
    named,
    ...(counts && !remedy.includes(replicas) ? [`Their number is ${replicas}.`] : []),
    ...(lacking.size > 0
      ? [
          setIn
            ? `Set ${listOf([...lacking])} in ${setIn}.`
            : `Stowage knows no field of a ${spec.ref.kind} for ${listOf([...lacking])}; if another resource makes it, look there.`,
        ]
      : []),
  ].join(' ');
}
