import type { ShapeSizing, SizedPool, SizedShape } from '../../commands/size-shapes.ts';
import { groupBy } from '../../model/collections.ts';
import { count, listOf } from '../../model/words.ts';
import { caveatLines } from './findings.ts';
import { table } from './table.ts';
import { joinLines, type TextStyle, wrap } from './terminal.ts';
import { objectName } from './wording.ts';

function describeLoss({ apiSurvives, down, staysDown }: SizedPool['loss']): string {
  const brief = down.length - staysDown.length;
  const parts = [
    ...(apiSurvives ? [] : ['the API stops']),
    ...(staysDown.length > 0 ? [`${staysDown.length} down until it returns`] : []),
    ...(brief > 0 ? [`${brief} down for minutes`] : []),
  ];
  return parts.join(', ') || 'nothing goes down';
}

function rowsOf({ name, pools, cpu, memory, errors, upgrade }: SizedShape): string[][] {
  const isSized = pools.every((pool) => pool.cpu !== null);
  const whole = [
    isSized ? `${cpu} CPUs, ${memory}Gi` : '',
    upgrade,
    errors.length > 0 ? count(errors.length, 'error') : 'passes',
  ];
  return pools.map((pool, at) => [
    at === 0 ? name : '',
    `${pool.count} ${pool.name}`,
    pool.cpu === null ? 'no size is enough' : `${pool.cpu} CPUs, ${pool.memory}Gi`,
    describeLoss(pool.loss),
    ...(at === 0 ? whole : []),
  ]);
}

function errorLines({ name, errors }: SizedShape, style: TextStyle): string[] {
  const parts = [...groupBy(errors, ({ rule }) => rule)].map(
    ([rule, own]) =>
      `${rule} for ${listOf(
        own.map(({ object }) => objectName(object)),
        style.verbose ? Infinity : 2,
      )}`,
  );
  return parts.length > 0 ? ['', ...wrap(`On ${name}, check still finds ${parts.join('; ')}.`, style, '', '  ')] : [];
}

export function shapesText({ shapes, coverage }: ShapeSizing, style: TextStyle): string {
  return joinLines([
    ...table(
      ['SHAPE', 'MACHINES', 'EACH', 'YOUR WORKLOADS IF ONE IS LOST', 'IN ALL', 'UPGRADE', 'CHECK'],
      shapes.flatMap(rowsOf),
      style,
    ),
    ...shapes.flatMap((shape) => errorLines(shape, style)),
    '',
    ...wrap(
      'These are the smallest supported machines that hold every request. They leave no margin for use above the requests.',
      style,
    ),
    ...caveatLines(coverage, [], style),
  ]);
}
