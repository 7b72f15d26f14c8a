// The format of `apply_patch` by example. A small model that is shown the grammar writes the names
// of its rules, and one that is shown a single long example copies it.

const PATCH_GUIDE = `Put the whole patch in the \`input\` argument.

To create a file:
*** Begin Patch
*** Add File: PATH
+a line of the file
*** End Patch

To change a file:
*** Begin Patch
*** Update File: PATH
@@
-the old line
+the new line
*** End Patch

To delete a file:
*** Begin Patch
*** Delete File: PATH
*** End Patch

A patch may have several files, and a file several changes, each after @@. Unchanged lines around a change start with a space. "*** Move to: PATH" before the first change renames the file, and "*** End of File" after a change anchors it at the end.`;

/** The guide, if it teaches every marker of this grammar. */
export function guideTo(grammar: string): string | undefined {
  const markers: string[] = grammar.match(/(?<=")\*{3} [^"]+/g) ?? [];
  const isCovered = markers.every((marker) => PATCH_GUIDE.includes(marker));
  return isCovered && markers.includes("*** Begin Patch") ? PATCH_GUIDE : undefined;
}
