// Browsers keep "#!/handle/status/1" to themselves. Ask again, with that part in the path.
if (location.hash.startsWith("#!/")) {
  location.replace(location.pathname.replace(/\/?$/, "/") + location.hash.slice(3));
}
