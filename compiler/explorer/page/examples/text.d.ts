// The bundler imports each example as its text.

declare module "*.lox" {
  const text: string;
  export default text;
}
declare module "*.k" {
  export { default } from "*.lox";
}
declare module "*.wz" {
  export { default } from "*.lox";
}
declare module "*.fun" {
  export { default } from "*.lox";
}
