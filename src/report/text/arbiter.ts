import type { Plan } from '../../commands/plan.ts';
import { groupBy } from '../../model/collections.ts';
import type { ObjectRef } from '../../model/document.ts';
import { listOf, safe } from '../../model/words.ts';
import { wrap } from './terminal.ts';
import type { TextStyle } from './terminal.ts';

const HEADINGS = {
  essential: 'Runs, as any etcd node must',
  'opted-in': 'Runs, having opted in',
  uninvited: 'Runs, without having opted in',
};

/** The Prometheus operator's objects have names, such as `main`, that say nothing alone. */
function nameOf({ kind, name }: ObjectRef): string {
  return kind === 'Prometheus' || kind === 'Alertmanager' ? `${kind} ${name}` : name;
}

function section(heading: string, objects: readonly ObjectRef[], style: TextStyle): string[] {
  if (objects.length === 0) return [];
  const namespaces = [...groupBy(objects, ({ namespace }) => namespace)].flatMap(([namespace, own]) =>
    wrap(`${namespace}: ${own.map(nameOf).join(', ')}`, style, '    ', '      '),
  );
  return [`  ${heading} (${objects.length})`, ...namespaces];
}

/** Lists what runs on the arbiter, and what runs on a full control-plane node but not on the arbiter. */
export function arbiterLines({ arbiter }: Plan, style: TextStyle): string[] {
  if (!arbiter) return [];
  const runs = Object.entries(HEADINGS).flatMap(([standing, heading]) => {
    const objects = arbiter.runs.filter((each) => each.standing === standing).map(({ object }) => object);
    return section(heading, objects, style);
  });
  return [
    '',
    style.colors.bold(safe(`The arbiter: ${listOf(arbiter.nodes)}`)),
    ...runs,
    ...section('Does not run here, but does on the other control-plane nodes', arbiter.leavesOut, style),
  ];
}
