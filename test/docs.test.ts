import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { RULES } from '../src/rules/index.ts';
import { CLI, folder, stowage } from './support/cli.ts';

const pages = [
  'README.md',
  ...readdirSync('docs', { recursive: true, encoding: 'utf8' }).map((name) => join('docs', name)),
].filter((name) => name.endsWith('.md'));
const textOf = (page: string) => readFileSync(page, 'utf8');
const blocks = (page: string, language: string) =>
  [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm'))].map(([, body]) => body!);
const commands = new Set(
  pages.flatMap((page) =>
    blocks(page, 'sh').flatMap((block) => block.split('\n').filter((line) => line.startsWith('stowage '))),
  ),
);

test.each([...commands])('%s', (command) => {
  // In a copy, as some commands write files.
  const cwd = folder();
  for (const name of ['examples', 'deploy']) cpSync(name, join(cwd, name), { recursive: true });
  const script = `stowage() { "$NODE" "$CLI" "$@"; }; set -o pipefail; ${command}`;
  const { status, stderr } = spawnSync('bash', ['-c', script], {
    cwd,
    encoding: 'utf8',
    env: { PATH: process.env.PATH, HOME: cwd, NODE: process.execPath, CLI },
  });
  expect(status, stderr).toBeLessThan(2);
});

test("the README's output is real", () => {
  const [command, ...shown] = blocks('README.md', 'text')[0]!.trim().split('\n');
  const words = (text: string) => text.trim().split(/\s+/);
  expect(words(stowage(words(command!).slice(2)).stdout)).toEqual(words(shown.join('\n')));
});

test.each(pages)('the links of %s lead somewhere', (page) => {
  const targets = [...textOf(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) =>
    join(dirname(page), target!),
  );
  expect(targets.filter((target) => !existsSync(target))).toEqual([]);
});

test.each(RULES)('$name has a page, and a row in the reference', ({ name, severity, summary }) => {
  expect(textOf(`docs/rules/${name}.md`)).toContain(name);
  expect(textOf('docs/rules/README.md')).toContain(`| [${name}](${name}.md) | ${severity} | ${summary} |`);
});
