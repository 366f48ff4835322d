import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { referencePage } from '../scripts/reference.ts';
import { RULES } from '../src/rules/index.ts';
import { CLI, folder, stowage } from './support/cli.ts';

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs', { recursive: true, encoding: 'utf8' }).map((name) => join('docs', name)),
].filter((name) => name.endsWith('.md'));
const textOf = (page: string) => readFileSync(page, 'utf8');
const blocks = (page: string, language: string) =>
  [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm'))].map(([, body]) => body!);
const commandsOf = (page: string) =>
  blocks(page, 'sh').flatMap((block) => block.split('\n').filter((line) => line.startsWith('stowage ')));
const commands = new Set(pages.flatMap(commandsOf));

/** The examples that show a fault, and so exit 1. Every other must exit 0, unless it says otherwise. */
const FAILING = [
  'stowage check examples/arbiter/apps --topology arbiter',
  'stowage check examples/arbiter/apps --topology single --topology arbiter --topology ha',
  'stowage check examples/incidents/01-budget-of-one.yaml',
  'stowage check examples/incidents/05-returns-to-cordon-noschedule.yaml',
  'stowage check examples/incidents/05-returns-to-cordon.yaml',
  'stowage check examples/incidents/07-anti-affinity-rollout.yaml',
  'stowage check examples/incidents/09-tainted-spread-domain.yaml',
  'stowage check examples/incidents/18-control-plane-in-two-zones.yaml',
  'stowage check examples/incidents/20-webhook-blocks-itself.yaml',
  'stowage check examples/incidents/21-label-removed.yaml',
  'stowage check examples/machines/domains-added.yaml',
  'stowage check examples/shop examples/shop-change.yaml',
  'stowage check examples/shop examples/shop-change.yaml -o sarif',
  'stowage check examples/shop/workloads.yaml --topology ha',
  'stowage plan examples/inventory/hosts',
  'stowage plan examples/placement/router-registry/cluster.yaml',
  'stowage simulate examples/incidents/01-budget-of-one.yaml --upgrade',
  'stowage simulate examples/shop --drain worker-a --drain worker-b',
  'stowage simulate examples/shop examples/shop-change.yaml --rollout shop/web',
];

test('each failing example is still in the docs', () => {
  expect(FAILING.filter((command) => !commands.has(command))).toEqual([]);
});

test.each([...commands])('%s', (command) => {
  // In a copy, as some commands write files.
  const cwd = folder();
  for (const name of ['examples', 'deploy']) cpSync(name, join(cwd, name), { recursive: true });
  const script = `stowage() { "$NODE" "$CLI" "$@"; }; set -o pipefail; ${command}`;
  const { status, stdout, stderr } = spawnSync('bash', ['-c', script], {
    cwd,
    encoding: 'utf8',
    env: { PATH: process.env.PATH, HOME: cwd, NODE: process.execPath, CLI },
  });
  expect(status, stdout + stderr).toBe(FAILING.includes(command) || command.endsWith('# exits 1') ? 1 : 0);
  // A crash also exits 1.
  expect(stderr).not.toMatch(/^\s+at /m);
  if (!command.includes('>')) expect(stdout).not.toBe('');
});

test("the README's output is real", () => {
  const [command, ...shown] = blocks('README.md', 'text')[0]!.trim().split('\n');
  const words = (text: string) => text.trim().split(/\s+/);
  expect(words(stowage(words(command!).slice(2)).stdout)).toEqual(words(shown.join('\n')));
});

test('the reference is current', async () => {
  await expect(referencePage()).toMatchFileSnapshot('../docs/reference.md');
});

test.each(pages)('the links of %s lead somewhere', (page) => {
  const targets = [...textOf(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) =>
    join(dirname(page), target!),
  );
  expect(targets.filter((target) => !existsSync(target))).toEqual([]);
});

test.each(RULES)('$name has a page, and a row in the reference', ({ name, severity, summary }) => {
  const page = textOf(`docs/rules/${name}.md`);
  const [title, lead = ''] = page.split('\n\n');
  expect(title).toBe(`# ${name}`);
  // A page that opens with a severity must give the rule's own.
  expect(/^(Error|Warning|Note)\./.exec(lead)?.[1]!.toLowerCase() ?? severity).toBe(severity);
  expect(page).toMatch(/^## How to fix it\n\n[^#\s]|\| How to fix it \|$/m);
  expect(page).toMatch(/^## What it does not report\n\n[^#\s]/m);
  expect(textOf('docs/rules/README.md')).toContain(`| [${name}](${name}.md) | ${severity} | ${summary} |`);
});

const ruleExamples = RULES.flatMap(({ name }) => commandsOf(`docs/rules/${name}.md`).map((command) => [name, command]));

test.each(ruleExamples)('the example of %s reports that rule', (name, command) => {
  const { findings } = stowage([...command!.split(' ').slice(1), '-o', 'json']).json();
  expect(findings.map(({ rule }: any) => rule)).toContain(name);
});

test('each page of a rule is for one that exists', () => {
  const expected = ['README', ...RULES.map(({ name }) => name)].map((name) => `${name}.md`);
  expect(readdirSync('docs/rules').sort()).toEqual(expected.sort());
});
