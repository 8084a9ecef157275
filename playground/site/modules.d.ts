declare module "*.lox" {
  const source: string;
  export default source;
}
