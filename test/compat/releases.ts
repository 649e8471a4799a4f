/** Every released commit, oldest first. The whole suite runs against each. Never take one off the list. */
export const RELEASES = [{ version: '0.1.0', commit: '8a6749ab8f64f1ce3b1b04b95263eeb130b581f3' }];
