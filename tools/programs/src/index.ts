export * from "./agents.js";
export * from "./daemon.js";
export * from "./install.js";
