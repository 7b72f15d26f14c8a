export * from "./daemon.js";
export * from "./install.js";
