// Making and finding parts of a page. An author's text is only ever set as text.

/* exported element, styled, within, copyOf, button, prose, counted */
"use strict";

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {HTMLElement} target
 * @param {Record<string, string | number>} variables
 */
function styled(target, variables) {
  Object.entries(variables).forEach(([name, value]) => target.style.setProperty(`--${name}`, String(value)));
  return target;
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
function within(parent, selector) {
  return /** @type {HTMLElement} */ (parent.querySelector(selector));
}

/** @param {string} id */
function copyOf(id) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById(id));
  return /** @type {HTMLElement} */ (within(template.content, "*").cloneNode(true));
}

/**
 * @param {(event: MouseEvent) => unknown} action
 * @param {...(string | Node)} label
 */
function button(action, ...label) {
  const made = element("button", "", ...label);
  made.addEventListener("click", action);
  return made;
}

/**
 * Text in which what stands between backticks is set as code.
 * @param {string} text
 */
function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", "", part) : part));
}

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
