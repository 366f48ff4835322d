import { readdirSync, readFileSync } from 'node:fs';
import * as library from '../../src/index.ts';
import { RULES } from '../../src/rules/index.ts';
import { stowage } from './cli.ts';

function leavesOf({ enum: values, const: only, type = [] }: any, path: string): string[] {
  const scalars = [type].flat().filter((each) => each !== 'object' && each !== 'array');
  return [
    ...(values ?? (only ? [only] : [])).map((value: unknown) => `${path} = ${String(value)}`),
    ...scalars.map((each) => `${path}: ${each}`),
  ];
}

function* fieldsOf(schema: any, root: any, path: string): Generator<string> {
  const own = schema.$ref ? root.definitions[decodeURIComponent(schema.$ref.split('/').at(-1))] : schema;
  for (const choice of own.anyOf ?? []) yield* fieldsOf(choice, root, path);
  yield* leavesOf(own, path);
  if (own.items) yield* fieldsOf(own.items, root, `${path}[]`);
  for (const [name, field] of Object.entries(own.properties ?? {})) yield* fieldsOf(field, root, `${path}.${name}`);
}

/** Every name that a program may depend on, a line each. */
export function publicInterface() {
  const commands = [
    ...stowage(['--help'])
      .stdout.split('Commands:')[1]!
      .matchAll(/^ {2}([a-z]+) \[options/gm),
  ].map(([, name]) => name!);
  const flags = commands.flatMap((command) =>
    [...stowage([command, '--help']).stdout.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)/gm)].flatMap(([, ...names]) =>
      names.filter(Boolean).map((flag) => `command ${command} ${flag}`),
    ),
  );
  const fields = readdirSync('schemas').flatMap((file) => {
    const schema = JSON.parse(readFileSync(`schemas/${file}`, 'utf8'));
    return [...fieldsOf(schema, schema, `field ${file.replace('.json', '')}`)];
  });
  const exported = Object.keys(library).map((name) => `export ${name}`);
  return [...new Set([...exported, ...flags, ...RULES.map(({ name }) => `rule ${name}`), ...fields])].sort();
}
