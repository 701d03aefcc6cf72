// What can be chosen for a job, by its kind.

/** @import {Choice, Control, Schema} from './controls.js' */
/** @import {Form, FoundJob, JobOrder} from '../types.js' */
import {html} from '../dom.js';
import {bound, checklist, field, labelOf, menu, numberFields, row} from './controls.js';
import {PRIORITY_HELP, PRIORITY_PATTERN} from './job_controls.js';

/** @type {Choice} */
const AS_IT_IS = {value: '', label: 'As it is'};
const TURNTABLE_FRAMES = 48;

/**
 * The members of a family that need no file.
 * @param {Schema} schema
 * @param {string} family
 * @returns {Schema[]}
 */
const membersOf = (schema, family) => schema.$defs[family].anyOf.filter((/** @type {Schema} */ {required}) => required?.length === 1);

/**
 * @param {Form} form
 * @param {Schema} schema
 */
function toneMap(form, schema) {
  return menu(form, 'Tone map', [AS_IT_IS, ...membersOf(schema, 'tonemap').map((member) => ({
    value: member.title,
    label: labelOf(member.title),
    help: member.description,
    overrides: [`tonemap=${JSON.stringify({type: member.title})}`],
    controls: numberFields(form, 'tonemap', member),
  }))]);
}

/**
 * @param {Form} form
 * @param {Schema} schema
 */
const effects = (form, schema) => checklist(form, 'post', 'Effects',
  membersOf(schema, 'effect').map(({title, description}) => ({name: title, help: description, item: {type: title}})));

/**
 * @param {Form} form
 * @param {Schema} keys Those of an environment.
 * @param {string} job
 * @param {string[]} panoramas
 */
function environment(form, keys, job, panoramas) {
  const adjust = (/** @type {string[]} */ ...names) => names.map((name) => field(form, `environment.${name}`, keys[name]));
  const given = (/** @type {object} */ value) => [`environment=${JSON.stringify(value)}`];
  const sun = ['elevation', 'azimuth', 'haze'].map((name) => field(form, `environment.sky.${name}`, keys.sky.properties[name]));
  // A job names files from its own folder.
  const up = /\.json$/i.test(job) ? '../'.repeat(job.split('/').length - 1) : '';
  return menu(form, 'Environment', [
    AS_IT_IS,
    {value: 'studio', label: 'Studio', overrides: given({}), controls: adjust('strength', 'rotation')},
    {value: 'sky', label: 'Sky and sun', overrides: given({sky: {}}), controls: [...sun, ...adjust('strength')]},
    {value: 'color', label: 'One colour', overrides: given({color: 1}), controls: adjust('color', 'strength')},
    ...panoramas.map((path) => ({value: path, label: path, overrides: given({map: up + path}), controls: adjust('strength', 'rotation')})),
  ]);
}

/**
 * @param {Form} form
 * @param {Schema} schema
 * @param {FoundJob} job
 * @param {string[] | undefined} panoramas Nothing if the job's files are not here, so that little can change.
 * @returns {Record<string, Control[]>}
 */
function sectionsFor(form, schema, {kind, path, own = {}}, panoramas) {
  const keys = schema.anyOf.find((/** @type {Schema} */ {title}) => title === kind).properties;
  const fields = (/** @type {string[]} */ ...names) => names.map((name) => field(form, name, keys[name], {own: own[name]}));
  if (!panoramas) return kind === 'render' ? {Picture: fields('samples', 'denoise'), Look: [toneMap(form, schema)]} : {};
  if (kind === 'post') return {Look: [toneMap(form, schema), effects(form, schema)]};
  if (kind === 'terrain') {
    /** @type {string[]} */
    const engines = keys.outputs.items.properties.preset.enum;
    return {Terrain: [...fields('size', 'seed'), menu(form, 'Engine', [AS_IT_IS, ...engines.map((value) => ({value, label: labelOf(value)}))])]};
  }
  const turntable = Number(own.turntable ?? TURNTABLE_FRAMES);
  const motion = menu(form, 'Motion', [
    AS_IT_IS,
    {value: 'frames', label: 'Animation', overrides: [`frames=${JSON.stringify(own.frames ?? 'all')}`],
      controls: [field(form, 'frames', keys.frames, {own: own.frames ?? 'all'}), ...fields('fps')]},
    {value: 'turntable', label: 'Turntable', overrides: [`turntable=${turntable}`],
      controls: [field(form, 'turntable', keys.turntable, {own: turntable}), ...fields('fps')]},
  ]);
  const passes = checklist(form, 'passes', 'Passes', keys.passes.items.enum.map((/** @type {string} */ name) => ({name, item: name})));
  return {
    Picture: fields('size', 'samples', 'denoise', 'transparent'),
    Scene: [motion, environment(form, keys.environment.properties, path, panoramas), ...fields('up')],
    Look: [toneMap(form, schema), effects(form, schema)],
    'For compositing': [passes],
  };
}

/**
 * @param {Form} form It is kept up to date.
 * @param {Schema} schema
 * @param {FoundJob} job
 * @param {string[] | undefined} panoramas
 * @returns {{elements: Element[], order: () => JobOrder}}
 */
export function jobForm(form, schema, job, panoramas) {
  const sections = sectionsFor(form, schema, job, panoramas);
  const name = bound(html('input', {class: 'field', maxlength: 200, placeholder: job.path.split('/').at(-1) ?? ''}), form, 'name');
  const priority = bound(html('input', {class: 'field', pattern: PRIORITY_PATTERN, title: PRIORITY_HELP, placeholder: 0}), form, 'priority');
  const section = (/** @type {string} */ title, /** @type {Element[]} */ rows) => html('section', 'controls', html('h2', {}, title), ...rows);
  return {
    elements: [
      ...Object.entries(sections).map(([title, controls]) => section(title, controls.map(({element}) => element))),
      section('On the farm', [row('Name', undefined, name), row('Priority', 'Higher runs first', priority)]),
    ],
    order: () => ({
      set: Object.values(sections).flat().flatMap((control) => control.overrides()),
      preset: job.kind === 'terrain' ? form.Engine : undefined,
      name: name.value.trim(),
      priority: Number(priority.value),
    }),
  };
}
