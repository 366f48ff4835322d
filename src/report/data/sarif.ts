import { createHash } from 'node:crypto';
import { relative, sep } from 'node:path';
import { lastingKey } from '../../check/baseline.ts';
import type { Report } from '../../check/check.ts';
import { type Finding, findingKey } from '../../check/findings.ts';
import { qualifiedName, refKey } from '../../model/document.ts';
import { safe } from '../../model/words.ts';
import { RULES } from '../../rules/index.ts';
import { describeAssumption, describeUndecided } from '../text/wording.ts';
import { toJson } from './data.ts';

const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';

/** GitHub refuses a run with more. */
const MOST_RESULTS = 25_000;

export interface SarifOptions {
  /** Stowage's version. */
  version?: string;
  /** The folder that paths are given from. The default is the working directory. */
  root?: string;
  /** The file at which to show the findings that have none, such as those of a preset. */
  anchor?: string;
}

/** SARIF reads braces as placeholders and square brackets as links, even in plain text. */
function message(text: string): { text: string } {
  return { text: safe(text.replace(/[{}]/g, '$&$&').replace(/[\\[\]]/g, '\\$&')) };
}

function uriOf(file: string, root: string): string {
  // Going through bytes replaces a lone surrogate, which cannot be encoded.
  return Buffer.from(relative(root, file)).toString().split(sep).map(encodeURIComponent).join('/');
}

function resultOf(finding: Finding, root: string, anchor: string | undefined): unknown {
  const { rule, severity, certainty, object, nodes, assumptions } = finding;
  const source = finding.source.file.startsWith('<') ? anchor && { file: anchor, line: 1 } : finding.source;
  const hash = (key: string): string => createHash('sha256').update(key).digest('hex');
  const assumed = (assumptions ?? []).map((each) => ` Assumed: ${describeAssumption(each)}.`).join('');
  return {
    ruleId: rule,
    ruleIndex: RULES.findIndex(({ name }) => name === rule),
    level: severity,
    message: message(`${refKey(object)}: ${finding.message}${assumed} Fix: ${finding.remedy}`),
    locations: [
      {
        ...(source && {
          physicalLocation: {
            artifactLocation: { uri: uriOf(source.file, root) },
            ...(source.line > 0 && { region: { startLine: source.line } }),
          },
        }),
        logicalLocations: [
          { name: object.name, fullyQualifiedName: `${object.kind}/${qualifiedName(object)}`, kind: 'resource' },
        ],
      },
    ],
    // GitHub reads only the second, and would otherwise take the findings of one line for one.
    partialFingerprints: {
      'stowageFinding/v1': hash(lastingKey(finding)),
      primaryLocationLineHash: `${hash(findingKey(finding)).slice(0, 16)}:1`,
    },
    properties: { certainty, nodes, assumptions },
  };
}

/** The report as a SARIF 2.1.0 log. What the input lacks, what is undecided and what was assumed, become notifications. */
export function toSarif(report: Report, { version, root = '.', anchor }: SarifOptions = {}): string {
  const rules = RULES.map(({ name, summary, severity }) => ({
    id: name,
    shortDescription: { text: summary },
    help: { text: `${summary}. See docs/rules/${name}.md in Stowage's documentation.` },
    defaultConfiguration: { level: severity },
  }));
  const toolExecutionNotifications = [
    ...(report.findings.length > MOST_RESULTS
      ? [
          {
            level: 'warning',
            message: message(`Only the worst ${MOST_RESULTS} of ${report.findings.length} findings are listed.`),
          },
        ]
      : []),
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
    results: report.findings.slice(0, MOST_RESULTS).map((finding) => resultOf(finding, root, anchor)),
    properties: { kubernetes: report.kubernetes },
  };
  return toJson({ $schema: SCHEMA, version: '2.1.0', runs: [run] });
}
