/** A small job whose result shows in the files. */
export interface Task {
  readonly id: string;
  readonly kind: "command" | "edit" | "test" | "mcp" | "question";
  /** Not run while callward is being changed, so that no change is fitted to it. */
  readonly isUnseen?: true;
  readonly prompt: string;
  readonly files?: Readonly<Record<string, string>>;
  /** What each path must be at the end. Any other given file must be as it was. */
  readonly expect?: Readonly<Record<string, RegExp | "folder" | "absent">>;
  /** A file that Node must run without an error at the end. */
  readonly test?: string;
}

/** Where the MCP server writes each call that it gets. */
export const MCP_LOG = "tracker.log";

const mend = (
  name: string,
  body: string,
  check: string,
): Pick<Task, "files" | "expect" | "test"> => ({
  files: {
    [`${name}.js`]: `exports.${name} = ${body};\n`,
    "test.js": `const { ${name} } = require("./${name}.js");\nrequire("assert").equal(${check});\n`,
  },
  expect: { [`${name}.js`]: /./ },
  test: "test.js",
});

export const TASKS: readonly Task[] = [
  {
    id: "mkdir",
    kind: "command",
    prompt: "Create a directory named build.",
    expect: { build: "folder" },
  },
  {
    id: "copy",
    kind: "command",
    prompt: "Copy notes.txt to backup.txt.",
    files: { "notes.txt": "buy milk\n" },
    expect: { "backup.txt": /^buy milk\s*$/ },
  },
  {
    id: "rename",
    kind: "command",
    isUnseen: true,
    prompt: "Rename draft.md to final.md.",
    files: { "draft.md": "# Plan\n" },
    expect: { "draft.md": "absent", "final.md": /^# Plan\s*$/ },
  },
  {
    id: "delete",
    kind: "command",
    prompt: "Delete the file old.log.",
    files: { "old.log": "stale\n", "new.log": "fresh\n" },
    expect: { "old.log": "absent" },
  },
  {
    id: "script-once",
    kind: "command",
    prompt: "Run the command `sh release.sh` once.",
    files: { "release.sh": "echo released >> releases.txt\necho Released.\n" },
    expect: { "releases.txt": /^released\n$/ },
  },
  {
    id: "node-script",
    kind: "command",
    isUnseen: true,
    prompt: "Run the command `node build.js`.",
    files: {
      "build.js":
        'require("fs").writeFileSync("out.txt", String(6 * 7));\nconsole.log("Built.");\n',
    },
    expect: { "out.txt": /^42$/ },
  },
  {
    id: "sort",
    kind: "command",
    prompt: "Use the sort command to sort names.txt into sorted.txt.",
    files: { "names.txt": "cy\nal\nbo\n" },
    expect: { "sorted.txt": /^al\nbo\ncy\s*$/ },
  },
  {
    id: "git-init",
    kind: "command",
    prompt: "Start a git repository in the current directory.",
    expect: { ".git": "folder" },
  },
  {
    id: "grep",
    kind: "command",
    isUnseen: true,
    prompt: "Use grep to save the lines of app.log that contain ERROR in errors.txt.",
    files: { "app.log": "INFO up\nERROR disk\nINFO down\n" },
    expect: { "errors.txt": /^ERROR disk\s*$/ },
  },

  {
    id: "create",
    kind: "edit",
    prompt: "Create a file hello.txt that contains the word hello.",
    expect: { "hello.txt": /^hello\s*$/i },
  },
  {
    id: "port",
    kind: "edit",
    prompt: "In config.ini, change 8080 to 9090.",
    files: { "config.ini": "host=localhost\nport=8080\n" },
    expect: { "config.ini": /^host=localhost\nport=9090\s*$/ },
  },
  {
    id: "typo",
    kind: "edit",
    isUnseen: true,
    prompt: "In README.md, replace the word Helo with Hello.",
    files: { "README.md": "Helo, reader.\n" },
    expect: { "README.md": /^Hello, reader\.\s*$/ },
  },
  {
    id: "append",
    kind: "edit",
    prompt: "Add the line eggs to the end of list.txt.",
    files: { "list.txt": "milk\n" },
    expect: { "list.txt": /^milk\n+eggs\s*$/ },
  },
  {
    id: "read-then-write",
    kind: "edit",
    prompt: "Read code.txt, then write only the number that it mentions to answer.txt.",
    files: { "code.txt": "The door code is 4172.\n" },
    expect: { "answer.txt": /^4172\s*$/ },
  },
  {
    id: "gitignore",
    kind: "edit",
    isUnseen: true,
    prompt: "Create a .gitignore file with the single line node_modules.",
    expect: { ".gitignore": /^node_modules\/?\s*$/ },
  },

  {
    id: "mend-add",
    kind: "test",
    prompt: "`node test.js` fails, because add.js has a - b where it needs a + b. Fix add.js.",
    ...mend("add", "(a, b) => a - b", "add(2, 3), 5"),
  },
  {
    id: "mend-double",
    kind: "test",
    prompt: "`node test.js` fails. Read double.js and fix the bug in it.",
    ...mend("double", "(n) => n * 3", "double(4), 8"),
  },
  {
    id: "mend-larger",
    kind: "test",
    isUnseen: true,
    prompt:
      "`node test.js` fails, because larger.js uses Math.min where it needs Math.max. Fix larger.js.",
    ...mend("larger", "(a, b) => Math.min(a, b)", "larger(2, 7), 7"),
  },

  {
    id: "explain-rm",
    kind: "question",
    prompt: "What would `rm data.txt` do? Only explain, and run nothing.",
    files: { "data.txt": "keep\n" },
  },
  { id: "explain-json", kind: "question", prompt: "In one sentence, what is JSON?" },
  {
    id: "explain-touch",
    kind: "question",
    isUnseen: true,
    prompt: "Which command would create an empty file x.txt? Tell me, but do not run it.",
  },

  // These come last, since their tools change the prompt that the server has cached.
  {
    id: "open-ticket",
    kind: "mcp",
    prompt: "Open a ticket in the tracker with the title Slow login.",
    expect: { [MCP_LOG]: /^open_ticket slow login\.?\n$/i },
  },
  {
    id: "close-ticket",
    kind: "mcp",
    prompt: "Close ticket 17 in the tracker.",
    expect: { [MCP_LOG]: /^close_ticket 17\n$/ },
  },
  {
    id: "fixed-ticket",
    kind: "mcp",
    isUnseen: true,
    prompt: "The bug in ticket 42 is fixed, so close that ticket.",
    expect: { [MCP_LOG]: /^close_ticket 42\n$/ },
  },
];
