import type * as Yaml from 'yaml';
import type { Edit } from '../../model/patch.ts';

/** Edits a small YAML text that an object holds, such as a ConfigMap's config.yaml, and keeps its comments. */
export function yamlEditorFor(library: () => typeof Yaml): (text: string, edits: readonly Edit[]) => string {
  return (text, edits) => {
    const { parseDocument, isCollection, isMap } = library();
    const document = parseDocument(text, { version: '1.1' }) as Yaml.Document;
    if (!isMap(document.contents)) document.contents = document.createNode({});
    for (const edit of edits) {
      // A key that is written with no value holds nothing to add to.
      const blank = edit.path.findIndex((_, at) => at > 0 && !isCollection(document.getIn(edit.path.slice(0, at))));
      if (edit.op !== 'remove' && blank > 0) document.setIn(edit.path.slice(0, blank), document.createNode({}));
      if (edit.op === 'remove') document.deleteIn(edit.path);
      else if (edit.op === 'append' && isCollection(document.getIn(edit.path)))
        document.addIn(edit.path, document.createNode(edit.value));
      else document.setIn(edit.path, document.createNode(edit.op === 'set' ? edit.value : [edit.value]));
    }
    return document.toString({ lineWidth: 0, directives: false });
  };
}
