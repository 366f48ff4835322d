// The text of docs/reference.md. `npm test -- test/docs --update` writes it.
import type { Command } from 'commander';
import { createProgram } from '../src/cli/program.ts';
import { OWN_KINDS } from '../src/platforms/kinds.ts';

interface Schema {
  type?: string;
  description?: string;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  items?: Schema;
  required?: string[];
}

const cell = (text: string) => text.replaceAll('|', '\\|').replaceAll('<', '&lt;').replaceAll('\n', ' ');
const table = (head: string, rows: string[][]) =>
  [`| ${head} | Meaning |`, '|---|---|', ...rows.map(([name, text]) => `| \`${name}\` | ${cell(text!)} |`)].join('\n');

function commandSection(command: Command): string {
  const help = command.createHelp();
  const rows = [
    ...help.visibleArguments(command).map((each) => [each.name(), help.argumentDescription(each)]),
    ...command.options.filter(({ hidden }) => !hidden).map((each) => [each.flags, help.optionDescription(each)]),
  ];
  return `### stowage ${command.name()}\n\n${command.description()}\n\n${table('Argument or flag', rows)}`;
}

/** Fields that mark Kubernetes' own selectors, taints and tolerations, which need no rows. */
const FAMILIAR = ['matchLabels', 'effect'];

function meaningOf(field: Schema, required = false): string {
  const choices = (field.items ?? field).enum;
  const text = [
    field.description?.replace(/\.?$/, '.') ?? (!choices && `Type: ${field.type ?? 'number or string'}.`),
    choices && `Values: ${choices.join(', ')}.`,
    required && 'Required.',
  ];
  return text.filter(Boolean).join(' ');
}

function fieldRows(schema: Schema, path: string, outer: Schema = {}): string[][] {
  if (FAMILIAR.some((name) => schema.properties?.[name])) return [];
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    // A WorkloadKind's components repeat the fields of its spec.
    if (JSON.stringify(outer.properties?.[name]) === JSON.stringify(field)) return [];
    const at = `${path}.${name}${field.items ? '[]' : ''}`;
    return [[at, meaningOf(field, schema.required?.includes(name))], ...fieldRows(field.items ?? field, at, schema)];
  });
}

export function referencePage(): string {
  const kinds = OWN_KINDS.map(({ kind, schema }) => {
    const { properties } = schema as Schema;
    return `### ${kind}\n\n${table('Field', fieldRows(properties!['spec']!, 'spec'))}`;
  });
  const parts = [
    '# Reference',
    'This page is generated from the commands and the schemas. The JSON outputs are in [`schemas/`](../schemas).',
    '## Commands',
    ...createProgram('').commands.map(commandSection),
    '## Kinds',
    'Each has `apiVersion: stowage.dev/v1` and a `metadata.name`.',
    ...kinds,
  ];
  return `${parts.join('\n\n')}\n`;
}
