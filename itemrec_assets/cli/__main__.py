from itemrec_assets.cli.main import main

main(prog_name="itemrec")
