import { createHash } from 'node:crypto';
import { relative, sep } from 'node:path';
import { lastingKey } from '../../check/baseline.ts';
import type { Report } from '../../check/check.ts';
import type { Finding } from '../../check/findings.ts';
import { qualifiedName, refKey } from '../../model/document.ts';
import { safe } from '../../model/words.ts';
import { RULES } from '../../rules/index.ts';
import { describeAssumption, describeUndecided } from '../text/wording.ts';
import { toJson } from './data.ts';

const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';

export interface SarifOptions {
  /** Stowage's version. */
  version?: string;
  /** The folder that paths are given from. The default is the working directory. */
  root?: string;
}

/** SARIF reads braces as placeholders and square brackets as links, even in plain text. */
function message(text: string): { text: string } {
  return { text: safe(text.replace(/[{}]/g, '$&$&').replace(/[\\[\]]/g, '\\$&')) };
}

function uriOf(file: string, root: string): string {
  // Going through bytes replaces a lone surrogate, which cannot be encoded.
  return Buffer.from(relative(root, file)).toString().split(sep).map(encodeURIComponent).join('/');
}

function resultOf(finding: Finding, root: string): unknown {
  const { rule, severity, certainty, object, nodes, source, assumptions } = finding;
  const assumed = (assumptions ?? []).map((each) => ` Assumed: ${describeAssumption(each)}.`).join('');
  return {
    ruleId: rule,
    ruleIndex: RULES.findIndex(({ name }) => name === rule),
    level: severity,
    message: message(`${refKey(object)}: ${finding.message}${assumed} Fix: ${finding.remedy}`),
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: uriOf(source.file, root) },
          ...(source.line > 0 && { region: { startLine: source.line } }),
        },
        logicalLocations: [
          { name: object.name, fullyQualifiedName: `${object.kind}/${qualifiedName(object)}`, kind: 'resource' },
        ],
      },
    ],
    partialFingerprints: { 'stowageFinding/v1': createHash('sha256').update(lastingKey(finding)).digest('hex') },
    properties: { certainty, nodes, assumptions },
  };
}

/** The report as a SARIF 2.1.0 log. What the input lacks, what is undecided and what was assumed, become notifications. */
export function toSarif(report: Report, { version, root = '.' }: SarifOptions = {}): string {
  const rules = RULES.map(({ name, summary, severity }) => ({
    id: name,
    shortDescription: { text: summary },
    help: { text: `${summary}. See docs/rules/${name}.md in Stowage's documentation.` },
    defaultConfiguration: { level: severity },
  }));
  const toolExecutionNotifications = [
    ...report.coverage.gaps.map((gap) => ({ level: 'warning', message: message(gap) })),
    ...report.undecided.map((each) => ({
      level: 'warning',
      message: message(`Undecided: ${describeUndecided(each, 20)}`),
    })),
    ...report.notModelled.map(({ object, reason }) => ({
      level: 'note',
      message: message(`${refKey(object)}: ${reason}`),
    })),
  ];
  const run = {
    tool: { driver: { name: 'stowage', version, rules } },
    invocations: [{ executionSuccessful: true, toolExecutionNotifications }],
    results: report.findings.map((finding) => resultOf(finding, root)),
    properties: { kubernetes: report.kubernetes },
  };
  return toJson({ $schema: SCHEMA, version: '2.1.0', runs: [run] });
}
